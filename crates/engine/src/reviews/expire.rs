use kessai_model::{Decision, ReviewStatus, Timestamp, Verdict};

use super::decide::{Subject, record};
use crate::db::{Sql, sql};
use crate::timers::BATCH;
use crate::{Actor, Engine, Result};

/// Silence is no.
pub(super) fn expiry(at: Timestamp, digest: String) -> Decision {
    Decision {
        verdict: Verdict::Reject,
        by: Actor::deadline().identity(),
        at,
        digest,
        arguments: None,
        message: Some("Nobody approved this call before its deadline, so it was not run.".into()),
    }
}

fn overdue(now: Timestamp) -> Sql {
    sql!(
        "SELECT id, run_id, project, tool, digest FROM reviews
         WHERE status = 'pending' AND deadline <= $1 ORDER BY deadline LIMIT $2",
        now,
        BATCH
    )
}

impl Engine {
    /// Rejects one batch of reviews that are past their deadline, and says how many.
    pub(crate) async fn expire_overdue_reviews(&self) -> Result<usize> {
        // Looking first keeps an idle server off the write lock.
        if overdue(self.now()).all::<Subject>(&self.db).await?.is_empty() {
            return Ok(0);
        }
        let mut tx = self.db.begin().await?;
        let reviews: Vec<Subject> = overdue(tx.now).all(&mut tx).await?;
        for review in &reviews {
            let expiry = expiry(tx.now, review.digest.clone());
            record(&mut tx, &Actor::deadline(), review, ReviewStatus::Expired, &expiry).await?;
        }
        tx.commit().await?;
        Ok(reviews.len())
    }
}
