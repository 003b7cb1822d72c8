//! A run: one execution of an agent, and the states that it moves through.

use serde::{Deserialize, Serialize};

use crate::json::present;
use crate::word::words;
use crate::{
    CallInput, GuardrailResult, Json, Outcome, Review, RunId, StateFormat, StateText, Step,
    Timestamp,
};

words! {
    RunStatus {
        /// Waits for its reviews.
        Paused = "paused",
        /// Waits for a worker.
        Ready = "ready",
        Running = "running",
        /// Waits for a person: an outcome is unknown, or its attempts are spent.
        Stuck = "stuck",
        Completed = "completed",
        /// A guardrail's tripwire ended it.
        Blocked = "blocked",
        Failed = "failed",
        Cancelled = "cancelled",
    }
}

impl RunStatus {
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Completed | Self::Blocked | Self::Failed | Self::Cancelled)
    }

    /// The state machine. The engine refuses every other move.
    pub fn can_become(self, next: Self) -> bool {
        use RunStatus::*;
        match self {
            Paused | Stuck => matches!(next, Ready | Cancelled),
            Ready => matches!(next, Running | Stuck | Cancelled),
            Running => next != Running,
            Completed | Blocked | Failed | Cancelled => false,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Run {
    pub id: RunId,
    pub project: String,
    pub workflow: String,
    pub version: Option<String>,
    /// The server itself runs it.
    pub built_in: bool,
    pub status: RunStatus,
    pub requested_by: Option<String>,
    pub metadata: Json,
    /// How many times it has paused.
    pub pauses: i64,
    /// Pause by pause, in the order of each state.
    pub reviews: Vec<Review>,
    /// Those of nested agents too.
    pub guardrails: Vec<GuardrailResult>,
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub output: Option<Json>,
    /// Why it failed, is stuck, or is being tried again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

/// A run in a list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunSummary {
    pub id: RunId,
    pub workflow: String,
    pub status: RunStatus,
    pub requested_by: Option<String>,
    /// The first call of its latest pause.
    pub tool: Option<String>,
    pub summary: Option<String>,
    /// What blocked it.
    pub tripwire: Option<GuardrailResult>,
    pub created_at: Timestamp,
}

/// Parks a paused run (`state`), starts a built-in workflow (`input`), or records a tripwire
/// (`outcome` and `guardrails`).
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct NewRun {
    /// The name under which a worker can rebuild the agents.
    pub workflow: String,
    /// Only a worker with an equal version gets the run.
    pub version: Option<String>,
    /// Whom the agent acts for. That person cannot approve its calls.
    pub requested_by: Option<String>,
    /// Given back with each lease. Reviewers see it.
    pub metadata: Option<Json>,
    pub state: Option<StateText>,
    /// Read from the state unless it is `opaque`.
    pub format: Option<StateFormat>,
    pub calls: Option<Vec<CallInput>>,
    /// What has happened so far. It is read from an SDK's state.
    pub transcript: Option<Vec<Step>>,
    /// What the user says to a built-in workflow. JSON other than a string is passed as its text.
    pub input: Option<Json>,
    /// Only `blocked`.
    pub outcome: Option<Outcome>,
    pub guardrails: Option<Vec<GuardrailResult>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct RunQuery {
    /// The token's project, which is also the default.
    pub project: Option<String>,
    pub status: Option<RunStatus>,
    pub workflow: Option<String>,
    /// Lists ended runs in the order in which they ended: `0` at first, then `next_cursor`.
    pub ended_after: Option<u64>,
    /// Without `ended_after`, the list is newest first and this is its `next_cursor`.
    pub cursor: Option<RunId>,
    /// 50 by default, 200 at most.
    pub limit: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct RunPage {
    pub runs: Vec<Run>,
    /// With `ended_after` it is never null: keep it, and ask again later.
    pub next_cursor: Option<String>,
}
