use kessai_model::{
    ActorKind, GuardrailResult, Json, NewRun, Outcome, Permission, Run, RunId, RunStatus,
};
use serde_json::json;

use super::{Pause, PauseInput, RunHead, seal_transcript, tripwire};
use crate::crypto::{digest_of, next_id};
use crate::db::{Doc, Tx, sql};
use crate::engine::compute;
use crate::limits::{METADATA_BYTES, check_name, check_size, optional_name, refuse_unused};
use crate::vault::Vault;
use crate::wake::Topic;
use crate::{Actor, BuiltIn, Engine, Error, Result};

/// A checked request, ready to be stored.
struct Arrival {
    head: RunHead,
    requested_by: Option<String>,
    metadata: Json,
    guardrails: Vec<GuardrailResult>,
    pause: Option<Pause>,
    sealed_transcript: Option<Vec<u8>>,
    /// The idempotency key, and the digest of the request that came with it.
    idempotency: Option<(String, String)>,
}

impl Engine {
    /// Stores a paused or blocked run, or starts a built-in one. Repeating a request with its key
    /// gives the same run.
    pub async fn create_run(
        &self,
        actor: &Actor,
        project: Option<&str>,
        mut request: NewRun,
        key: Option<String>,
    ) -> Result<Run> {
        let permission = if request.input.is_some() { Permission::Start } else { Permission::Work };
        let project = actor.project(project, permission)?;
        if actor.identity().kind == ActorKind::Person {
            // Or a lead could approve their own request by naming someone else.
            refuse_unused(&[("requested_by", request.requested_by.is_some())], "a user token")?;
            request.requested_by = Some(actor.name().to_owned());
        }
        let built_in =
            request.input.as_ref().map(|_| self.built_in(&project, &request)).transpose()?;
        let vault = self.vault().await?;
        let size = request.state.as_ref().map_or(0, |state| state.literal().len())
            + request.calls.iter().flatten().map(|call| call.bytes()).sum::<usize>();
        let arrival =
            compute(size, move || Arrival::new(&vault, project, request, built_in, key)).await?;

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
        if head.status == RunStatus::Ready {
            tx.wake(Topic::built_in());
        }
        let now = tx.now;
        tx.commit().await?;
        Ok(Run {
            built_in: head.is_built_in(),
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
    fn new(
        vault: &Vault,
        project: String,
        request: NewRun,
        built_in: Option<BuiltIn>,
        key: Option<String>,
    ) -> Result<Self> {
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
            transcript,
            input,
            outcome,
            guardrails,
        } = request;
        check_name("workflow", &workflow)?;
        let mut version = optional_name("version", version)?.unwrap_or_default();
        let requested_by = optional_name("requested_by", requested_by)?;
        let metadata = metadata.unwrap_or_default();
        check_size("metadata", metadata.as_str().len(), METADATA_BYTES)?;

        let id = RunId::from_bits(next_id());
        let mut queue = Topic::queue(&project, &workflow, &version);
        let of_a_pause =
            [("state", state.is_some()), ("format", format.is_some()), ("calls", calls.is_some())];
        let mut sealed_transcript = None;
        let (status, guardrails, pause) = match (built_in.zip(input), outcome) {
            (Some((built_in, input)), _) => {
                let of_an_ending = [
                    ("outcome", outcome.is_some()),
                    ("guardrails", guardrails.is_some()),
                    ("transcript", transcript.is_some()),
                ];
                refuse_unused(&[of_a_pause, of_an_ending].concat(), "`input`")?;
                let beginning = Pause::beginning(vault, &id, &built_in.first_state(&input)?)?;
                (version, queue) = (built_in.version, Topic::built_in());
                (RunStatus::Ready, Vec::new(), Some(beginning))
            }
            (None, None | Some(Outcome::Paused)) => {
                let input =
                    PauseInput { state, format, calls, guardrails, transcript, is_built_in: false };
                let mut pause = Pause::prepare(vault, &id, input)?;
                (RunStatus::Paused, std::mem::take(&mut pause.guardrails), Some(pause))
            }
            (None, Some(Outcome::Blocked)) => {
                refuse_unused(&of_a_pause, "the outcome `blocked`")?;
                sealed_transcript = seal_transcript(vault, &id, transcript)?;
                (RunStatus::Blocked, tripwire(guardrails)?, None)
            }
            (None, Some(_)) => {
                return Err(Error::invalid("outcome", "a new run can only be `blocked`"));
            }
        };
        let head = RunHead {
            id,
            project,
            workflow,
            version,
            queue: queue.0,
            status,
            pauses: (status == RunStatus::Paused).into(),
            state_bytes: pause.as_ref().map_or(0, |pause| pause.state_bytes),
            attempts: 0,
            lease_id: None,
            lease_expires_at: None,
        };
        Ok(Self { head, requested_by, metadata, guardrails, pause, sealed_transcript, idempotency })
    }

    /// Inserts the run's row, or returns the run that an earlier copy of the request made.
    async fn insert(&self, tx: &mut Tx) -> Result<Option<RunId>> {
        let (head, (key, digest)) = (&self.head, self.idempotency.clone().unzip());
        let inserted = sql!(
            "INSERT INTO runs (id, project, workflow, version, status, requested_by, pauses,
                 state_bytes, created_at, updated_at, metadata, guardrails, idempotency_key,
                 request_digest, queue, ready_at, transcript, ended_seq)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $9, $10, $11, $12, $13, $14, $15, $16,
             CASE WHEN $17 THEN (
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
            &head.queue,
            (head.status == RunStatus::Ready).then_some(tx.now),
            self.sealed_transcript.clone(),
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
