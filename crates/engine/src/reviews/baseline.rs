use kessai_model::{Permission, Review, ReviewId, ReviewStatus};

use crate::db::sql;
use crate::{Actor, Engine, Result};

impl Engine {
    /// The latest approved call of the same tool in the same workflow. For a review that is
    /// settled it is the latest before that one, so that the comparison stays as it was.
    pub async fn last_approved(&self, actor: &Actor, like: &Review) -> Result<Option<Review>> {
        actor.check(Permission::Read, &like.project, "review")?;
        let found: Option<(ReviewId,)> = sql!(
            "SELECT id FROM reviews WHERE project = $1 AND workflow = $2 AND tool = $3 AND status = 'approved'",
            &like.project,
            &like.workflow,
            &like.tool
        )
        .and("AND id < ?", (like.status != ReviewStatus::Pending).then_some(&like.id))
        .and("ORDER BY id DESC LIMIT ?", Some(1_i64))
        .optional(&self.db)
        .await?;
        match found {
            Some((id,)) => {
                Ok(Some(self.review(actor, &id).await?).filter(|found| found.kind == like.kind))
            }
            None => Ok(None),
        }
    }
}
