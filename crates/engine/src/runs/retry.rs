use kessai_model::{Permission, ReviewId, Run, RunId, RunStatus};

use super::{Move, RunHead};
use crate::db::sql;
use crate::{Actor, Conflict, Engine, Result};

impl Engine {
    /// Offers a stuck run to workers again, with fresh attempts.
    pub async fn retry_run(&self, actor: &Actor, id: &RunId) -> Result<Run> {
        let mut tx = self.db.begin().await?;
        let mut run = RunHead::load(&mut tx, actor, Permission::Steer, id).await?;
        match run.status {
            RunStatus::Ready | RunStatus::Running => {}
            RunStatus::Stuck => {
                let unknown = sql!(
                    "SELECT id FROM reviews WHERE run_id = $1 AND execution_status = 'unknown'",
                    id
                );
                if !unknown.all::<(ReviewId,)>(&mut tx).await?.is_empty() {
                    let obstacle = "a call's outcome is unknown; a person must resolve it first";
                    return Err(Conflict::WrongExecution(obstacle).into());
                }
                run.attempts = 0;
                run.move_to(&mut tx, actor, RunStatus::Ready, Move::default()).await?;
            }
            status => return Err(Conflict::WrongStatus(status).into()),
        }
        tx.commit().await?;
        self.run(actor, id).await
    }
}
