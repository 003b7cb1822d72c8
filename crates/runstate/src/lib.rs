//! Reads and edits the states that the TypeScript and Python OpenAI Agents SDKs save.
//!
//! No other code knows their layout. Of the app's own context, nothing is ever read.

mod calls;
mod edit;
mod layout;
mod read;
mod schemas;
mod transcript;

pub use edit::edit;
pub use read::{Reading, read, read_pause};
pub use schemas::built_in_schema;

/// How many agents may be nested inside one another.
pub const MAX_NESTING: usize = 64;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum StateError {
    #[error("it is not a state saved by an OpenAI Agents SDK ({0})")]
    Unreadable(String),
    #[error("no call in it is waiting for approval")]
    NothingPending,
    #[error(
        "it holds several calls with the id \"{0}\" that cannot be told apart, so one decision \
         would settle them all"
    )]
    Indistinguishable(String),
    #[error(
        "it carries a standing approval (`alwaysApprove`), which would let later calls run \
         without a review"
    )]
    StandingApproval,
    #[error("its agents are nested more than {MAX_NESTING} deep")]
    NestedTooDeeply,
    #[error("the call cannot be edited: {0}")]
    NotEditable(&'static str),
}
