//! Every rule of Kessai, and all of its SQL.
//!
//! An operation is a method of [`Engine`]. It takes an authenticated [`Actor`], checks the
//! permission, and commits its change together with the audit entries that describe it.

mod actor;
mod audit;
mod clock;
mod crypto;
mod db;
mod engine;
mod error;
mod leases;
mod limits;
mod reviews;
mod runs;
mod sessions;
mod timers;
mod tokens;
mod users;
mod vault;
mod wake;
mod workflows;

pub use actor::Actor;
pub use audit::{AuditEntry, BrokenChain, ChainVerifier};
pub use clock::Clock;
pub use crypto::new_secret;
pub use engine::{Config, Engine};
pub use error::{Conflict, Error, Result};
pub use reviews::{DeskWatch, UNDO_WINDOW};
pub use runs::{Follower, LiveFeed, RunList};
pub use sessions::StoredSession;
pub use tokens::TokenHolder;
pub use users::{Link, Password};
pub use workflows::{BuiltIn, BuiltInState, Position};

/// Every installation starts with this project.
pub const DEFAULT_PROJECT: &str = "default";
