//! What becomes of a run whose worker stopped before the run did.

use std::time::Duration;

use kessai_model::{RunStatus, Timestamp};

use crate::db::{Sql, Tx, sql};
use crate::reviews::journal::{self, Unfinished};
use crate::runs::{HEAD_COLUMNS, Move, RunHead};
use crate::timers::BATCH;
use crate::{Actor, Engine, Result};

fn lapsed(now: Timestamp) -> Sql {
    let query = format!("SELECT {HEAD_COLUMNS} FROM runs WHERE lease_expires_at <= $1 LIMIT $2");
    sql!(query, now, BATCH)
}

impl Engine {
    /// Ends one batch of lapsed leases, and says how many.
    pub(crate) async fn take_back_lapsed_leases(&self) -> Result<usize> {
        if lapsed(self.now()).all::<RunHead>(&self.db).await?.is_empty() {
            return Ok(0);
        }
        let mut tx = self.db.begin().await?;
        let mut runs: Vec<RunHead> = lapsed(tx.now).all(&mut tx).await?;
        let (system, reason) = (Actor::system(), "Its worker stopped sending heartbeats.");
        for run in &mut runs {
            let unfinished = journal::unfinished(&mut tx, run).await?;
            match unfinished.open_tool() {
                Some(_) => {
                    stick_mid_call(&mut tx, &system, run, &unfinished, Move::because(reason))
                        .await?
                }
                None => self.offer_again(&mut tx, &system, run, Move::because(reason)).await?,
            }
        }
        tx.commit().await?;
        Ok(runs.len())
    }

    /// Offers the run at once the first time, then after 1, 2, 4… seconds, until it is stuck.
    pub(super) async fn offer_again(
        &self,
        tx: &mut Tx,
        actor: &Actor,
        run: &mut RunHead,
        mut with: Move,
    ) -> Result<()> {
        run.attempts += 1;
        if run.attempts >= i64::from(self.config.max_attempts) {
            let last = with.reason.unwrap_or_else(|| "Its worker released it.".into());
            with.reason =
                Some(format!("No worker could finish it in {} attempts. {last}", run.attempts));
            return run.move_to(tx, actor, RunStatus::Stuck, with).await;
        }
        with.delay = Duration::from_secs((1 << run.attempts.min(8)) >> 2);
        run.move_to(tx, actor, RunStatus::Ready, with).await
    }
}

/// Makes a run with an open call stuck, since nobody can know whether the call took effect.
pub(super) async fn stick_mid_call(
    tx: &mut Tx,
    actor: &Actor,
    run: &mut RunHead,
    unfinished: &Unfinished,
    with: Move,
) -> Result<()> {
    unfinished.mark_open_as_unknown(tx, actor).await?;
    let cause = with.reason.unwrap_or_else(|| "Its worker stopped without reporting it.".into());
    let reason = format!(
        "The outcome of {} is unknown. {cause}",
        unfinished.open_tool().unwrap_or_default()
    );
    // Any output is dropped: it rests on a call whose result was never recorded.
    run.move_to(tx, actor, RunStatus::Stuck, Move { reason: Some(reason), output: None, ..with })
        .await
}
