use kessai_model::{GuardrailResult, Json, NewRun, Outcome, Permission, Run, RunId, RunStatus};
use serde_json::json;

use super::{Pause, PauseInput, RunHead, tripwire};
use crate::crypto::{digest_of, next_id};
use crate::db::{Doc, Tx, sql};
use crate::engine::compute;
use crate::limits::{METADATA_BYTES, check_name, check_size, optional_name, refuse_unused};
use crate::vault::Vault;
use crate::{Actor, Engine, Error, Result};

/// A checked request, ready to be stored.
struct Arrival {
    head: RunHead,
    requested_by: Option<String>,
    metadata: Json,
    guardrails: Vec<GuardrailResult>,
    pause: Option<Pause>,
    /// The idempotency key, and the digest of the request that came with it.
    idempotency: Option<(String, String)>,
}

impl Engine {
    /// Stores a paused or blocked run. Repeating a request with its key gives the same run.
    pub async fn park(&self, actor: &Actor, request: NewRun, key: Option<String>) -> Result<Run> {
        let project = actor.project(None, Permission::Work)?;
        let vault = self.vault().await?;
        let size = request.state.as_ref().map_or(0, |state| state.literal().len())
            + request.calls.iter().flatten().map(|call| call.bytes()).sum::<usize>();
        let arrival = compute(size, move || Arrival::new(&vault, project, request, key)).await?;

        let mut tx = self.db.begin().await?;
        if let Some(earlier) = arrival.insert(&mut tx).await? {
            tx.commit().await?;
            return self.run(actor, &earlier).await;
        }
        let Arrival { head, requested_by, metadata, guardrails, pause, .. } = arrival;
        let detail = json!({ "workflow": head.workflow, "version": head.version, "requested_by": requested_by });
        tx.audit(actor, Some(&head.project), format_args!("run.{}", head.status), &head.id, detail);
        let reviews = match pause {
            Some(pause) => pause.store(&mut tx, actor, &head, self.config.deadline).await?,
            None => Vec::new(),
        };
        let now = tx.now;
        tx.commit().await?;
        Ok(Run {
            id: head.id,
            project: head.project,
            workflow: head.workflow,
            version: Some(head.version).filter(|version| !version.is_empty()),
            status: head.status,
            requested_by,
            metadata,
            pauses: head.pauses,
            reviews,
            guardrails,
            output: None,
            reason: None,
            created_at: now,
            updated_at: now,
        })
    }
}

impl Arrival {
    fn new(vault: &Vault, project: String, request: NewRun, key: Option<String>) -> Result<Self> {
        let key = optional_name("Idempotency-Key", key)?;
        let idempotency = key.map(|key| (key, digest_of(&request)));
        let NewRun {
            workflow,
            version,
            requested_by,
            metadata,
            state,
            format,
            calls,
            outcome,
            guardrails,
        } = request;
        check_name("workflow", &workflow)?;
        let version = optional_name("version", version)?.unwrap_or_default();
        let requested_by = optional_name("requested_by", requested_by)?;
        let metadata = metadata.unwrap_or_default();
        check_size("metadata", metadata.as_str().len(), METADATA_BYTES)?;

        let id = RunId::from_bits(next_id());
        let (status, guardrails, pause) = match outcome {
            None | Some(Outcome::Paused) => {
                let mut pause =
                    Pause::prepare(vault, &id, PauseInput { state, format, calls, guardrails })?;
                (RunStatus::Paused, std::mem::take(&mut pause.guardrails), Some(pause))
            }
            Some(Outcome::Blocked) => {
                let of_a_pause = [
                    ("state", state.is_some()),
                    ("format", format.is_some()),
                    ("calls", calls.is_some()),
                ];
                refuse_unused(&of_a_pause, "the outcome `blocked`")?;
                (RunStatus::Blocked, tripwire(guardrails)?, None)
            }
            Some(_) => return Err(Error::invalid("outcome", "a new run can only be `blocked`")),
        };
        let head = RunHead {
            id,
            project,
            workflow,
            version,
            status,
            pauses: pause.is_some().into(),
            state_bytes: pause.as_ref().map_or(0, |pause| pause.state_bytes),
            attempts: 0,
            lease_id: None,
            lease_expires_at: None,
        };
        Ok(Self { head, requested_by, metadata, guardrails, pause, idempotency })
    }

    /// Inserts the run's row, or returns the run that an earlier copy of the request made.
    async fn insert(&self, tx: &mut Tx) -> Result<Option<RunId>> {
        let (head, (key, digest)) = (&self.head, self.idempotency.clone().unzip());
        let inserted = sql!(
            "INSERT INTO runs (id, project, workflow, version, status, requested_by, pauses,
                 state_bytes, created_at, updated_at, metadata, guardrails, idempotency_key,
                 request_digest, ended_seq)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $9, $10, $11, $12, $13, CASE WHEN $14 THEN (
                 SELECT coalesce(max(ended_seq), 0) + 1 FROM runs
                 WHERE project = $2 AND ended_seq IS NOT NULL
             ) END)
             ON CONFLICT (project, idempotency_key) WHERE idempotency_key IS NOT NULL DO NOTHING",
            &head.id,
            &head.project,
            &head.workflow,
            &head.version,
            head.status,
            self.requested_by.as_ref(),
            head.pauses,
            head.state_bytes,
            tx.now,
            &self.metadata,
            Doc(&self.guardrails),
            key.as_ref(),
            digest.as_ref(),
            head.status.has_ended(),
        )
        .execute(&mut *tx)
        .await?;
        if inserted == 1 {
            return Ok(None);
        }
        let (id, earlier_digest): (RunId, Option<String>) = sql!(
            "SELECT id, request_digest FROM runs WHERE project = $1 AND idempotency_key = $2",
            &head.project,
            key
        )
        .one(tx)
        .await?;
        if earlier_digest != digest {
            return Err(Error::invalid(
                "Idempotency-Key",
                "was already used for a different request",
            ));
        }
        Ok(Some(id))
    }
}
