use std::time::Duration;

use kessai_model::{GuardrailResult, Json, LeaseId, Permission, RunId, RunStatus, Timestamp};
use serde_json::json;

use crate::crypto::sha256;
use crate::db::{Doc, On, Tx, sql};
use crate::wake::Topic;
use crate::{Actor, Conflict, Error, Result};

pub const HEAD_COLUMNS: &str = "runs.id, runs.project, runs.workflow, runs.version, runs.status, \
    runs.queue, runs.pauses, runs.state_bytes, runs.attempts, runs.lease_id, runs.lease_expires_at";

/// The small columns of a run, which drive its state machine.
#[derive(Clone, Debug, sqlx::FromRow)]
pub struct RunHead {
    pub id: RunId,
    pub project: String,
    pub workflow: String,
    pub version: String,
    pub queue: String,
    pub status: RunStatus,
    pub pauses: i64,
    pub state_bytes: i64,
    pub attempts: i64,
    pub lease_id: Option<LeaseId>,
    pub lease_expires_at: Option<Timestamp>,
}

/// What goes with a change of status.
#[derive(Default)]
pub struct Move {
    pub reason: Option<String>,
    /// How long a ready run is held back from workers.
    pub delay: Duration,
    pub output: Option<Json>,
    pub sealed_transcript: Option<Vec<u8>>,
    /// Added to the run's, unless it has them.
    pub guardrails: Vec<GuardrailResult>,
}

impl Move {
    pub fn because(reason: impl Into<String>) -> Self {
        Self { reason: Some(reason.into()), ..Self::default() }
    }
}

impl RunHead {
    pub async fn load<'a>(
        on: impl Into<On<'a>>,
        actor: &Actor,
        permission: Permission,
        id: &RunId,
    ) -> Result<Self> {
        let find = sql!(format!("SELECT {HEAD_COLUMNS} FROM runs WHERE id = $1"), id);
        let run: Self = find.optional(on).await?.ok_or(Error::NotFound("run"))?;
        actor.check(permission, &run.project, "run")?;
        Ok(run)
    }

    pub fn is_built_in(&self) -> bool {
        self.queue == Topic::built_in().0
    }

    /// Changes the status, saves this head, audits the change and wakes whom it concerns.
    pub async fn move_to(
        &mut self,
        tx: &mut Tx,
        actor: &Actor,
        next: RunStatus,
        with: Move,
    ) -> Result<()> {
        if !self.status.can_become(next) {
            return Err(Conflict::WrongStatus(self.status).into());
        }
        let detail = json!({
            "from": self.status,
            "lease": self.lease_id,
            "reason": with.reason,
            "output_sha256": with.output.as_ref().map(|output| sha256(output.as_str())),
        });
        self.status = next;
        if next != RunStatus::Running {
            (self.lease_id, self.lease_expires_at) = (None, None);
        }
        let guardrails = self.all_guardrails(tx, with.guardrails).await?;
        sql!(
            "UPDATE runs SET status = $2, pauses = $3, state_bytes = $4, attempts = $5,
                 lease_id = $6, lease_expires_at = $7, ready_at = $8, updated_at = $9, reason = $10,
                 output = $11, guardrails = coalesce($12, guardrails),
                 transcript = CASE WHEN $2 <> 'paused' THEN coalesce($15, transcript) END,
                 ended_seq = CASE WHEN $13 THEN (
                     SELECT coalesce(max(ended_seq), 0) + 1 FROM runs
                     WHERE project = $14 AND ended_seq IS NOT NULL
                 ) END
             WHERE id = $1",
            &self.id,
            next,
            self.pauses,
            self.state_bytes,
            self.attempts,
            self.lease_id.as_ref(),
            self.lease_expires_at,
            (next == RunStatus::Ready).then_some(tx.now + with.delay),
            tx.now,
            with.reason.map(Doc),
            with.output.as_ref(),
            guardrails.map(Doc),
            next.has_ended(),
            &self.project,
            with.sealed_transcript,
        )
        .execute(&mut *tx)
        .await?;

        tx.audit(actor, Some(&self.project), format_args!("run.{next}"), &self.id, detail);
        tx.wake(Topic::progress(&self.id));
        match next {
            RunStatus::Running => {}
            RunStatus::Ready => tx.wake(Topic(self.queue.clone())),
            _ => [Topic::run(&self.id), Topic::desk(&self.project)]
                .into_iter()
                .for_each(|topic| tx.wake(topic)),
        }
        Ok(())
    }

    /// A later state repeats most earlier results, but drops those of nested agents that are done.
    async fn all_guardrails(
        &self,
        tx: &mut Tx,
        reported: Vec<GuardrailResult>,
    ) -> Result<Option<Vec<GuardrailResult>>> {
        if reported.is_empty() {
            return Ok(None);
        }
        let (Doc(mut all),): (Doc<Vec<GuardrailResult>>,) =
            sql!("SELECT guardrails FROM runs WHERE id = $1", &self.id).one(tx).await?;
        all.extend(GuardrailResult::without(reported, &all));
        Ok(Some(all))
    }

    /// Makes a paused run ready if none of its reviews is pending.
    pub async fn resume_if_decided(tx: &mut Tx, actor: &Actor, id: &RunId) -> Result<()> {
        Self::resume_unless(tx, actor, id, RunStatus::Paused, "reviews.status = 'pending'").await
    }

    /// Makes a stuck run ready if none of its outcomes is unknown.
    pub async fn resume_if_resolved(tx: &mut Tx, actor: &Actor, id: &RunId) -> Result<()> {
        Self::resume_unless(tx, actor, id, RunStatus::Stuck, "execution_status = 'unknown'").await
    }

    async fn resume_unless(
        tx: &mut Tx,
        actor: &Actor,
        id: &RunId,
        from: RunStatus,
        obstacle: &'static str,
    ) -> Result<()> {
        let query = format!(
            "SELECT {HEAD_COLUMNS} FROM runs WHERE id = $1 AND status = $2
             AND NOT EXISTS (SELECT 1 FROM reviews WHERE run_id = $1 AND {obstacle})"
        );
        match sql!(query, id, from).optional::<Self>(&mut *tx).await? {
            Some(mut run) => run.move_to(tx, actor, RunStatus::Ready, Move::default()).await,
            None => Ok(()),
        }
    }
}
