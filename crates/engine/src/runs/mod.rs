//! Runs: parking, reading and steering them. Every change of status goes through [`RunHead`].

mod cancel;
mod get;
mod head;
mod intake;
mod list;
mod park;
mod pause;
mod retry;

pub(crate) use head::{HEAD_COLUMNS, Move, RunHead};
pub(crate) use intake::{canonical_guardrails, tripwire};
pub use list::RunList;
pub(crate) use pause::{Pause, PauseInput};
