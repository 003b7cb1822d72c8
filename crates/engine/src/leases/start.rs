use kessai_model::{
    Execution, ExecutionStatus, LeaseId, Review, ReviewId, ReviewStatus, StartAnswer, StartRequest,
};

use super::KnownLease;
use crate::limits::check_name;
use crate::reviews::journal::{self, Claim};
use crate::reviews::{StoredReview, call_digest};
use crate::{Actor, Engine, Result};

impl Engine {
    /// The gate before a tool. It says `run` to one lease and nonce, once that is on disk.
    pub async fn start_call(
        &self,
        actor: &Actor,
        lease: &LeaseId,
        review: &ReviewId,
        request: StartRequest,
    ) -> Result<StartAnswer> {
        use ExecutionStatus::*;

        check_name("nonce", &request.nonce)?;
        let claim = Claim { lease, nonce: &request.nonce, arguments: &request.arguments.0 };
        let mut tx = self.db.begin().await?;
        let known = KnownLease::load(&mut tx, actor, lease).await?;
        known.check_live(tx.now)?;
        let StoredReview { review, starter, .. } = known.review(&mut tx, actor, review).await?;
        let is_starter = starter.is_some_and(|(by, nonce)| by == *lease && nonce == claim.nonce);
        let mismatch = mismatch(&review, claim.arguments);

        let mut entry = None;
        let answer = match (review.execution, mismatch) {
            _ if review.status != ReviewStatus::Approved => refuse("was not approved"),
            _ if review.pause != known.run.pauses => refuse("belongs to an earlier pause"),
            (None | Some(Execution { status: Refused, .. }), Some(mismatch)) => {
                entry = Some(journal::entry(Refused));
                refuse(mismatch)
            }
            (_, Some(mismatch)) => refuse(mismatch),
            (None | Some(Execution { status: Refused, .. }), None) => {
                entry = Some(Execution { started_at: Some(tx.now), ..journal::entry(Started) });
                StartAnswer::Run
            }
            (Some(Execution { status: Started, .. }), None) if is_starter => StartAnswer::Run,
            (Some(Execution { status: Succeeded | Failed, output, error, .. }), None) => {
                StartAnswer::Replay { output, error }
            }
            (Some(Execution { status: Started | Unknown, .. }), None) => {
                refuse("has already started")
            }
            (Some(Execution { status: NotRun, .. }), None) => refuse("is no longer due"),
        };
        if let Some(entry) = entry {
            journal::write(&mut tx, actor, &review.project, &review.id, &entry, Some(claim))
                .await?;
        }
        tx.commit().await?;
        Ok(answer)
    }
}

/// How running the call with these arguments would differ from what was approved.
fn mismatch(review: &Review, arguments: &str) -> Option<&'static str> {
    let Review { agent, tool, before, guardrails, .. } = review;
    let stored =
        call_digest(agent.as_deref(), tool, &review.arguments, before.as_ref(), guardrails);
    if review.decision.as_ref().is_none_or(|decision| decision.digest != stored) {
        Some("is not the one that the reviewer saw")
    } else if !review.kind.same_arguments(review.approved_arguments(), arguments) {
        Some("has other arguments than those that were approved")
    } else {
        None
    }
}

fn refuse(why: &str) -> StartAnswer {
    StartAnswer::Refuse { message: format!("Kessai refused to run this call: it {why}.") }
}
