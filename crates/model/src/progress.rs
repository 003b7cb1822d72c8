//! Following a run as it happens, and seeing who can run it.

use serde::{Deserialize, Serialize};

use crate::{GuardrailResult, Json, RunStatus, Step};

/// One event of a run's stream. Its `type` is also the name of the server-sent event.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum RunEvent {
    /// More of the message that an agent is writing. The next `step` replaces it.
    Text { delta: String },
    /// After a worker was lost, an `index` can be sent again with a new step.
    Step { index: usize, step: Step },
    /// The stream closes after the status with which the run ends.
    Status {
        status: RunStatus,
        pauses: i64,
        pending_reviews: usize,
        guardrails: Vec<GuardrailResult>,
        #[serde(skip_serializing_if = "Option::is_none")]
        output: Option<Json>,
        #[serde(skip_serializing_if = "Option::is_none")]
        reason: Option<String>,
    },
}

impl RunEvent {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Text { .. } => "text",
            Self::Step { .. } => "step",
            Self::Status { .. } => "status",
        }
    }
}

/// A workflow that has a worker, or runs that need one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct WorkflowInfo {
    pub workflow: String,
    pub version: Option<String>,
    /// This server runs it, and it can be started with an `input`.
    pub built_in: bool,
    /// A worker has asked for its runs within the last half minute, or holds one now.
    pub has_worker: bool,
    pub ready_runs: i64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Workflows {
    pub workflows: Vec<WorkflowInfo>,
}
