use kessai_model::{Execution, ExecutionStatus, LeaseId, ReviewId, ToolResult};

use super::KnownLease;
use crate::reviews::{StoredReview, journal};
use crate::runs::RunHead;
use crate::{Actor, Conflict, Engine, Result};

impl Engine {
    /// Records what a tool did. The lease that started the call may say so even after it has
    /// lapsed, until a person has resolved the call: it is the only one who knows.
    pub async fn finish_call(
        &self,
        actor: &Actor,
        lease: &LeaseId,
        review: &ReviewId,
        result: ToolResult,
    ) -> Result<Execution> {
        use ExecutionStatus::*;

        let mut tx = self.db.begin().await?;
        let known = KnownLease::load(&mut tx, actor, lease).await?;
        let StoredReview { review, starter, .. } = known.review(&mut tx, actor, review).await?;
        let is_starter = starter.is_some_and(|(by, _)| by == *lease);
        let Some(current) = review.execution.filter(|of| is_starter && of.status != Refused) else {
            known.check_live(tx.now)?;
            return Err(Conflict::WrongExecution("this lease did not start the call").into());
        };

        let mut execution = journal::finished(&current, result, &tx)?;
        if matches!(current.status, Started | Unknown) {
            journal::write(&mut tx, actor, &review.project, &review.id, &execution, None).await?;
            if current.status == Unknown {
                RunHead::resume_if_resolved(&mut tx, actor, &review.run_id).await?;
            }
        } else if journal::same_result(&current, &execution) {
            execution = current;
        } else {
            return Err(Conflict::WrongExecution("the call already has another result").into());
        }
        tx.commit().await?;
        Ok(execution)
    }
}
