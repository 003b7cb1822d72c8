use kessai_model::{ExecutionStatus, Permission, Review, ReviewId, ToolResult};

use super::{StoredReview, journal};
use crate::runs::RunHead;
use crate::{Actor, Conflict, Engine, Result};

impl Engine {
    /// A person says what an unknown execution did. The model is then given that as its result.
    pub async fn resolve(
        &self,
        actor: &Actor,
        id: &ReviewId,
        result: ToolResult,
    ) -> Result<Review> {
        let not_unknown = Conflict::WrongExecution("the call's outcome is not unknown");
        let mut tx = self.db.begin().await?;
        let mut review = StoredReview::load(&mut tx, actor, Permission::Decide, id).await?.review;
        let current = review.execution.as_ref().ok_or(not_unknown.clone())?;
        let mut resolved = journal::finished(current, result, &tx)?;
        resolved.resolved_by = Some(actor.name().to_owned());

        if current.status == ExecutionStatus::Unknown {
            journal::write(&mut tx, actor, &review.project, id, &resolved, None).await?;
            RunHead::resume_if_resolved(&mut tx, actor, &review.run_id).await?;
            review.execution = Some(resolved);
        } else if !journal::same_result(current, &resolved) {
            return Err(not_unknown.into());
        }
        tx.commit().await?;
        Ok(review)
    }
}
