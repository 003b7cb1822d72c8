//! Runs: parking, reading and steering them. Every change of status goes through [`RunHead`].

mod cancel;
mod create;
mod follow;
mod get;
mod head;
mod intake;
mod list;
mod pause;
mod retry;
mod transcript;

pub use follow::Follower;
pub(crate) use head::{HEAD_COLUMNS, Move, RunHead};
pub(crate) use intake::{canonical_guardrails, tripwire};
pub use list::RunList;
pub(crate) use pause::{Pause, PauseInput};
pub use transcript::LiveFeed;
pub(crate) use transcript::{Feeds, seal_transcript};
