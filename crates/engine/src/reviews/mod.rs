//! Reviews: one for each interrupted call, with its decision and the journal of its execution.

mod activity;
mod baseline;
mod decide;
mod edit;
mod expire;
mod get;
pub(crate) mod journal;
mod list;
mod open;
mod resolve;
mod stage;
mod summary;

pub use activity::DeskWatch;
pub(crate) use get::{StoredReview, reviews_of};
pub(crate) use open::{NewReview, open_reviews};
pub use stage::UNDO_WINDOW;

use kessai_model::{GuardrailResult, Json};

/// The digest of what a reviewer is shown and decides on.
pub(crate) fn call_digest(
    agent: Option<&str>,
    tool: &str,
    arguments: &str,
    before: Option<&Json>,
    guardrails: &[GuardrailResult],
) -> String {
    crate::crypto::digest_of(&(agent, tool, arguments, before, guardrails))
}
