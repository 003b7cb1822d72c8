use kessai_model::{
    Decision, DecisionRequest, Permission, Review, ReviewId, ReviewStatus, RunId, Verdict,
};
use serde_json::json;

use super::StoredReview;
use super::edit::refuse_twin;
use super::expire::expiry;
use crate::crypto::sha256;
use crate::db::{Doc, Tx, sql};
use crate::limits::{MESSAGE_BYTES, check_size, refuse_unused};
use crate::runs::RunHead;
use crate::wake::Topic;
use crate::{Actor, Conflict, Engine, Error, Result};

impl Engine {
    /// Settles a review in the actor's name. Of any number of different decisions, one wins.
    pub async fn decide(
        &self,
        actor: &Actor,
        id: &ReviewId,
        request: DecisionRequest,
    ) -> Result<Review> {
        let decision = self.checked_decision(actor, id, request).await?;
        let mut tx = self.db.begin().await?;
        let outcome = match admit(&mut tx, actor, id, &decision).await? {
            Admission::Open(review, status) => {
                Ok(apply(&mut tx, actor, review, status, decision).await?)
            }
            Admission::Closed(outcome) => outcome,
        };
        tx.commit().await?;
        outcome
    }

    /// Does the checks that are too slow for a turn to write.
    pub(super) async fn checked_decision(
        &self,
        actor: &Actor,
        id: &ReviewId,
        request: DecisionRequest,
    ) -> Result<Decision> {
        let DecisionRequest { verdict, digest, arguments, message } = request;
        let message = message.filter(|message| !message.trim().is_empty());
        check_size("message", message.as_ref().map_or(0, String::len), MESSAGE_BYTES)?;
        if verdict == Verdict::Reject {
            refuse_unused(&[("arguments", arguments.is_some())], "a rejection")?;
        }
        let edit = match arguments {
            Some(arguments) => self.check_edit(actor, id, &digest, arguments.0).await?,
            None => None,
        };
        Ok(Decision {
            verdict,
            by: actor.identity(),
            at: self.now(),
            digest,
            arguments: edit,
            message,
        })
    }
}

pub(super) enum Admission {
    /// The decision can give the review this status.
    Open(Review, ReviewStatus),
    /// It is settled. The answer holds once the transaction is committed.
    Closed(Result<Review>),
}

pub(super) async fn admit(
    tx: &mut Tx,
    actor: &Actor,
    id: &ReviewId,
    decision: &Decision,
) -> Result<Admission> {
    let StoredReview { review, requested_by, .. } =
        StoredReview::load(&mut *tx, actor, Permission::Decide, id).await?;
    if decision.digest != review.digest {
        return Err(Conflict::StaleDigest.into());
    }
    if review.status != ReviewStatus::Pending {
        return Ok(Admission::Closed(match &review.decision {
            Some(earlier) if repeats(decision, earlier) => Ok(review),
            _ => Err(Conflict::AlreadySettled(review.status).into()),
        }));
    }
    if tx.now >= review.deadline {
        let (expiry, expired) = (expiry(tx.now, review.digest.clone()), ReviewStatus::Expired);
        record(tx, &Actor::deadline(), &Subject::from(&review), expired, &expiry).await?;
        return Ok(Admission::Closed(Err(Conflict::AlreadySettled(expired).into())));
    }

    if decision.verdict == Verdict::Reject {
        return Ok(Admission::Open(review, ReviewStatus::Rejected));
    }
    if actor.is(requested_by.as_deref()) {
        return Err(Error::Forbidden("nobody approves a call that they requested".into()));
    }
    // A stray key or a bulk approval must not replace one's own rejection or edit.
    let staged = sql!(
        "SELECT decision FROM staged_decisions WHERE review_id = $1 AND email = $2",
        id,
        actor.name()
    );
    if staged
        .optional::<(Doc<Decision>,)>(&mut *tx)
        .await?
        .is_some_and(|(Doc(staged),)| !repeats(decision, &staged))
    {
        return Err(Conflict::DecisionWaiting.into());
    }
    match (&decision.arguments, &review.problem) {
        (Some(edit), _) => refuse_twin(tx, &review, edit).await?,
        (None, Some(problem)) => {
            let cause = format!("cannot be approved as they are: {problem}. Edit or reject");
            return Err(Error::invalid("arguments", cause));
        }
        (None, None) => {}
    }
    Ok(Admission::Open(review, ReviewStatus::Approved))
}

fn repeats(decision: &Decision, earlier: &Decision) -> bool {
    *earlier == Decision { at: earlier.at, ..decision.clone() }
}

pub(super) async fn apply(
    tx: &mut Tx,
    actor: &Actor,
    review: Review,
    status: ReviewStatus,
    decision: Decision,
) -> Result<Review> {
    let decision = Decision { at: tx.now, ..decision };
    record(tx, actor, &Subject::from(&review), status, &decision).await?;
    Ok(Review { status, decision: Some(decision), ..review })
}

/// Enough of a pending review to settle it.
#[derive(sqlx::FromRow)]
pub(super) struct Subject {
    pub id: ReviewId,
    pub run_id: RunId,
    pub project: String,
    pub tool: String,
    pub digest: String,
}

impl From<&Review> for Subject {
    fn from(review: &Review) -> Self {
        Self {
            id: review.id.clone(),
            run_id: review.run_id.clone(),
            project: review.project.clone(),
            tool: review.tool.clone(),
            digest: review.digest.clone(),
        }
    }
}

/// Stores a decision, and makes the run ready if that was its last pending review.
pub(super) async fn record(
    tx: &mut Tx,
    actor: &Actor,
    review: &Subject,
    status: ReviewStatus,
    decision: &Decision,
) -> Result<()> {
    sql!(
        "UPDATE reviews SET status = $2, decision = $3 WHERE id = $1",
        &review.id,
        status,
        Doc(decision)
    )
    .execute(&mut *tx)
    .await?;
    let detail = json!({
        "run": review.run_id,
        "tool": review.tool,
        "digest": decision.digest,
        "edited_arguments_sha256": decision.arguments.as_ref().map(sha256),
        "message": decision.message,
    });
    tx.audit(actor, Some(&review.project), format_args!("review.{status}"), &review.id, detail);
    tx.wake(Topic::desk(&review.project));
    tx.wake(Topic::progress(&review.run_id));
    RunHead::resume_if_decided(tx, actor, &review.run_id).await
}
