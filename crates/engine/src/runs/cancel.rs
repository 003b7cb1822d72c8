use kessai_model::{Permission, ReviewId, Run, RunId, RunStatus};
use serde_json::json;

use super::{Move, RunHead};
use crate::db::sql;
use crate::reviews::journal;
use crate::{Actor, Engine, Result};

impl Engine {
    /// Ends a run. Its worker, if it has one, loses its lease; a call in flight becomes unknown.
    pub async fn cancel_run(&self, actor: &Actor, id: &RunId) -> Result<Run> {
        let mut tx = self.db.begin().await?;
        let mut run = RunHead::load(&mut tx, actor, Permission::Steer, id).await?;
        if run.status != RunStatus::Cancelled {
            let reason = Move::because(format!("Cancelled by {}.", actor.name()));
            run.move_to(&mut tx, actor, RunStatus::Cancelled, reason).await?;
            let cancelled: Vec<(ReviewId,)> = sql!(
                "UPDATE reviews SET status = 'cancelled' WHERE run_id = $1 AND status = 'pending'
                 RETURNING id",
                id
            )
            .all(&mut tx)
            .await?;
            for (review,) in cancelled {
                tx.audit(
                    actor,
                    Some(&run.project),
                    "review.cancelled",
                    review,
                    json!({ "run": id }),
                );
            }
            let unfinished = journal::unfinished(&mut tx, &run).await?;
            unfinished.mark_open_as_unknown(&mut tx, actor).await?;
            unfinished.mark_unstarted_as_not_run(&mut tx, actor).await?;
        }
        tx.commit().await?;
        self.run(actor, id).await
    }
}
