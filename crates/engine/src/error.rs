use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use kessai_model::{ReviewStatus, RunStatus};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("the credentials are missing, wrong or revoked")]
    Unauthenticated,
    #[error("{0}")]
    Forbidden(String),
    /// Also what an outsider is told about another project's things.
    #[error("no such {0}")]
    NotFound(&'static str),
    #[error(transparent)]
    Conflict(#[from] Conflict),
    #[error("{field}: {cause}")]
    Invalid { field: String, cause: String },
    #[error("too many failed sign-ins")]
    Throttled { retry_after: Duration },
    #[error("the database failed: {0}")]
    Database(Arc<sqlx::Error>),
    /// Something that the operator must put right before Kessai can start.
    #[error("{0}")]
    Setup(String),
    #[error("{0}")]
    Internal(String),
}

/// The request was sound, but things have moved on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Conflict {
    #[error("the review is already {0}")]
    AlreadySettled(ReviewStatus),
    #[error("the digest is not that of this review; read the review again")]
    StaleDigest,
    #[error("your own earlier decision on this review is about to take effect; undo it first")]
    DecisionWaiting,
    #[error("the lease has lapsed or ended; stop working on its run")]
    LeaseLost,
    #[error("no checkpoint is taken while a call is started and not finished")]
    ExecutionOpen,
    #[error("{0}")]
    WrongExecution(&'static str),
    #[error("the run is {0}")]
    WrongStatus(RunStatus),
}

impl Conflict {
    /// A stable name for programs.
    pub fn code(&self) -> &'static str {
        match self {
            Self::AlreadySettled(_) => "already_settled",
            Self::StaleDigest => "stale_digest",
            Self::DecisionWaiting => "decision_waiting",
            Self::LeaseLost => "lease_lost",
            Self::ExecutionOpen => "execution_open",
            Self::WrongExecution(_) => "wrong_execution",
            Self::WrongStatus(_) => "wrong_status",
        }
    }
}

impl Error {
    pub fn invalid(field: impl Into<String>, cause: impl Display) -> Self {
        Self::Invalid { field: field.into(), cause: cause.to_string() }
    }

    pub(crate) fn internal(cause: impl Display) -> Self {
        Self::Internal(cause.to_string())
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        Self::Database(Arc::new(error))
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(error: tokio::task::JoinError) -> Self {
        Self::internal(error)
    }
}
