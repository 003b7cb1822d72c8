//! Decisions that wait a few seconds, so that they can be undone. They wait in the database, so
//! closing the tab or restarting the server loses none.

use std::time::Duration;

use kessai_model::{Decision, DecisionRequest, ReviewId};
use serde_json::json;

use super::decide::{Admission, admit, apply};
use crate::db::{Doc, sql};
use crate::timers::BATCH;
use crate::wake::Topic;
use crate::{Actor, Conflict, Engine, Error, Result};

pub const UNDO_WINDOW: Duration = Duration::from_secs(5);

impl Engine {
    /// Like [`Self::decide`], after [`UNDO_WINDOW`]. Until then anyone else can still decide.
    ///
    /// Says whether it can be undone, which it cannot if the deadline is about to pass.
    pub async fn stage(
        &self,
        actor: &Actor,
        id: &ReviewId,
        request: DecisionRequest,
    ) -> Result<bool> {
        let decision = self.checked_decision(actor, id, request).await?;
        let mut tx = self.db.begin().await?;
        let outcome = match admit(&mut tx, actor, id, &decision).await? {
            Admission::Closed(outcome) => outcome.map(|_| false),
            Admission::Open(review, status) if review.deadline <= tx.now + 2 * UNDO_WINDOW => {
                Ok(apply(&mut tx, actor, review, status, decision).await.map(|_| false)?)
            }
            Admission::Open(review, _) => {
                sql!(
                    "INSERT INTO staged_decisions (review_id, email, project, due_at, decision)
                     VALUES ($1, $2, $3, $4, $5)
                     ON CONFLICT (review_id, email) DO UPDATE SET due_at = $4, decision = $5",
                    id,
                    actor.name(),
                    &review.project,
                    tx.now + UNDO_WINDOW,
                    Doc(&decision)
                )
                .execute(&mut tx)
                .await?;
                tx.audit(
                    actor,
                    Some(&review.project),
                    "decision.staged",
                    id,
                    json!({ "verdict": decision.verdict }),
                );
                tx.wake(Topic::desk(&review.project));
                Ok(true)
            }
        };
        tx.commit().await?;
        outcome
    }

    /// Takes back the actor's own decision, if it has not taken effect.
    pub async fn undo(&self, actor: &Actor, id: &ReviewId) -> Result<()> {
        let mut tx = self.db.begin().await?;
        let review =
            super::StoredReview::load(&mut tx, actor, kessai_model::Permission::Decide, id)
                .await?
                .review;
        let delete = sql!(
            "DELETE FROM staged_decisions WHERE review_id = $1 AND email = $2",
            id,
            actor.name()
        );
        if delete.execute(&mut tx).await? > 0 {
            tx.audit(actor, Some(&review.project), "decision.undone", id, json!({}));
            tx.wake(Topic::desk(&review.project));
        }
        tx.commit().await?;
        match review.status {
            kessai_model::ReviewStatus::Pending => Ok(()),
            status => Err(Conflict::AlreadySettled(status).into()),
        }
    }

    /// Gives effect to one batch of decisions that are due, and says how many there were.
    pub(crate) async fn apply_staged_decisions(&self) -> Result<usize> {
        let due: Vec<(ReviewId, String)> = sql!(
            "SELECT review_id, email FROM staged_decisions WHERE due_at <= $1 ORDER BY due_at LIMIT $2",
            self.now(),
            BATCH
        )
        .all(&self.db)
        .await?;
        for (id, email) in &due {
            self.apply_staged(id, email).await?;
        }
        Ok(due.len())
    }

    async fn apply_staged(&self, id: &ReviewId, email: &str) -> Result<()> {
        // With the roles that they hold now.
        let actor = match self.actor_for_email(email).await {
            Err(Error::Unauthenticated) => Actor::person(email.into()),
            actor => actor?,
        };
        let mut tx = self.db.begin().await?;
        let take = sql!(
            "DELETE FROM staged_decisions WHERE review_id = $1 AND email = $2 AND due_at <= $3
             RETURNING project, decision",
            id,
            email,
            tx.now
        );
        let Some((project, Doc(decision))) =
            take.optional::<(String, Doc<Decision>)>(&mut tx).await?
        else {
            return Ok(());
        };
        match admit(&mut tx, &actor, id, &decision).await {
            Ok(Admission::Open(review, status)) => {
                drop(apply(&mut tx, &actor, review, status, decision).await?)
            }
            Ok(Admission::Closed(Ok(_))) => {}
            Err(error @ Error::Database(_)) => return Err(error),
            Ok(Admission::Closed(Err(cause))) | Err(cause) => {
                tx.audit(
                    &actor,
                    Some(&project),
                    "decision.dropped",
                    id,
                    json!({ "cause": cause.to_string() }),
                );
                tx.wake(Topic::desk(&project));
            }
        }
        tx.commit().await
    }
}
