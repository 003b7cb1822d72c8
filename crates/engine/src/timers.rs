//! What happens because time has passed.

use std::time::Duration;

use crate::db::sql;
use crate::{Engine, Result};

const TICK: Duration = Duration::from_secs(1);
const TICKS_BETWEEN_CLEAN_UPS: u64 = 600;

/// How many reviews or leases one transaction takes on, so that others get their turn.
pub const BATCH: usize = 100;

impl Engine {
    pub(crate) async fn run_timers(&self) {
        for tick in 0.. {
            if let Err(error) = self.sweep().await {
                tracing::warn!(%error, "could not check deadlines and leases; will try again");
            }
            if tick % TICKS_BETWEEN_CLEAN_UPS == 0
                && let Err(error) = self.delete_expired_rows().await
            {
                tracing::warn!(%error, "could not delete expired sessions; will try again");
            }
            tokio::time::sleep(TICK).await;
        }
    }

    /// Gives effect to staged decisions, expires overdue reviews and takes back lapsed leases.
    pub async fn sweep(&self) -> Result<()> {
        while self.apply_staged_decisions().await? == BATCH {}
        while self.expire_overdue_reviews().await? == BATCH {}
        while self.take_back_lapsed_leases().await? == BATCH {}
        self.wakeups.nudge_queues();
        Ok(())
    }

    async fn delete_expired_rows(&self) -> Result<()> {
        let mut tx = self.db.begin().await?;
        for table in ["sessions", "links", "viewers", "sign_in_attempts", "workers"] {
            sql!(format!("DELETE FROM {table} WHERE expires_at <= $1"), tx.now)
                .execute(&mut tx)
                .await?;
        }
        tx.commit().await
    }
}
