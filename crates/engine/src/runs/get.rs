use std::time::Duration;

use kessai_model::{GuardrailResult, Json, Permission, Run, RunId, RunStatus, Timestamp};
use tokio::time::Instant;

use super::RunHead;
use crate::db::{Doc, sql};
use crate::reviews::reviews_of;
use crate::wake::Topic;
use crate::{Actor, Engine, Error, Result, limits};

/// Another server's wake-up can be lost, so a waiter also looks this often.
pub(super) const RECHECK: Duration = Duration::from_secs(5);

#[derive(sqlx::FromRow)]
struct RunRow {
    project: String,
    workflow: String,
    version: Option<String>,
    queue: String,
    status: RunStatus,
    requested_by: Option<String>,
    pauses: i64,
    created_at: Timestamp,
    updated_at: Timestamp,
    reason: Option<Doc<String>>,
    metadata: Json,
    guardrails: Doc<Vec<GuardrailResult>>,
    output: Option<Json>,
}

impl Engine {
    pub async fn run(&self, actor: &Actor, id: &RunId) -> Result<Run> {
        let find = sql!(
            "SELECT project, workflow, nullif(version, '') AS version, queue, status, requested_by, pauses,
                 created_at, updated_at, reason, metadata, guardrails, output
             FROM runs WHERE id = $1",
            id
        );
        let row: RunRow = find.optional(&self.db).await?.ok_or(Error::NotFound("run"))?;
        actor.check(Permission::Read, &row.project, "run")?;
        Ok(Run {
            id: id.clone(),
            project: row.project,
            workflow: row.workflow,
            version: row.version,
            built_in: row.queue == Topic::built_in().0,
            status: row.status,
            requested_by: row.requested_by,
            metadata: row.metadata,
            pauses: row.pauses,
            reviews: reviews_of(&self.db, id, 0..=row.pauses).await?,
            guardrails: row.guardrails.0,
            output: row.output,
            reason: row.reason.map(|reason| reason.0),
            created_at: row.created_at,
            updated_at: row.updated_at,
        })
    }

    /// The run once it has ended, is stuck or has paused anew, or else when the time is up.
    ///
    /// `seen_pauses` is how many pauses the caller knows of; by default, all so far.
    pub async fn wait_for_run(
        &self,
        actor: &Actor,
        id: &RunId,
        seconds: Option<f64>,
        mut seen_pauses: Option<i64>,
    ) -> Result<Run> {
        let until = Instant::now() + limits::wait(seconds)?;
        let changes = self.wakeups.subscribe(Topic::run(id));
        while Instant::now() < until && !self.wakeups.is_stopped() {
            let change = changes.next(until.min(Instant::now() + RECHECK));
            let run = RunHead::load(&self.db, actor, Permission::Read, id).await?;
            let paused_anew = run.pauses > *seen_pauses.get_or_insert(run.pauses);
            if paused_anew || run.status.has_ended() || run.status == RunStatus::Stuck {
                break;
            }
            change.await;
        }
        self.run(actor, id).await
    }
}
