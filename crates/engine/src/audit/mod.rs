//! The audit log: one hash chain over every change, written in the change's own transaction.

mod append;
mod entry;
mod verify;

pub(crate) use append::{Event, append};
pub use entry::AuditEntry;
pub use verify::{BrokenChain, ChainVerifier};
