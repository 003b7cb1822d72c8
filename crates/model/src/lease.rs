//! What a worker and Kessai say to each other.

use serde::{Deserialize, Serialize};

use crate::json::present;
use crate::word::words;
use crate::{
    ArgumentsText, CallInput, CallKind, GuardrailResult, Json, LeaseId, ReviewId, RunId,
    StateFormat, StateText, Step, Verdict,
};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct LeaseRequest {
    pub workflow: String,
    pub version: Option<String>,
    /// How many leases to take: 1 by default, 100 at most.
    pub max: Option<u32>,
    /// Seconds to wait for a run: 0 by default, 60 at most.
    pub wait: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Leases {
    pub leases: Vec<Lease>,
}

/// A worker's exclusive right to advance a run.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Lease {
    pub id: LeaseId,
    pub run_id: RunId,
    /// The lease lapses this long after it was taken or last renewed.
    pub ttl_seconds: u64,
    pub format: StateFormat,
    /// Byte for byte what was stored, apart from any edited arguments.
    pub state: StateText,
    pub metadata: Json,
    /// One for each of the state's interruptions, in order. Empty after a checkpoint.
    pub decisions: Vec<LeaseDecision>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LeaseDecision {
    pub review_id: ReviewId,
    pub call_id: Option<String>,
    pub agent: Option<String>,
    pub tool: String,
    pub kind: CallKind,
    /// An expired review reads as a rejection.
    pub verdict: Verdict,
    /// As approved, so with any edit.
    pub arguments: String,
    pub edited: bool,
    pub message: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Heartbeat {
    /// A checkpoint, from which the next lease resumes.
    pub state: Option<StateText>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Renewal {
    pub ttl_seconds: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct StartRequest {
    /// What the tool is about to receive.
    pub arguments: ArgumentsText,
    /// Random, and the same when the request is repeated because its reply was lost.
    pub nonce: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum StartAnswer {
    /// Run the tool now, then call `finish`.
    Run,
    /// The tool has already run. Give the model this result.
    Replay {
        #[serde(skip_serializing_if = "Option::is_none")]
        output: Option<Json>,
        #[serde(skip_serializing_if = "Option::is_none")]
        error: Option<Json>,
    },
    /// Do not run the tool.
    Refuse { message: String },
}

words! {
    /// How a lease ends.
    Outcome {
        Completed = "completed",
        Paused = "paused",
        Blocked = "blocked",
        Failed = "failed",
        /// The run is offered again later.
        Released = "released",
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Settlement {
    pub outcome: Outcome,
    /// With `completed`.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub output: Option<Json>,
    /// Required with `paused`.
    pub state: Option<StateText>,
    pub format: Option<StateFormat>,
    pub calls: Option<Vec<CallInput>>,
    /// Required with `blocked`. Results that the run already has are not added twice.
    pub guardrails: Option<Vec<GuardrailResult>>,
    /// The whole run so far. It is read from an SDK's state.
    pub transcript: Option<Vec<Step>>,
    /// Required with `failed`.
    pub reason: Option<String>,
}

impl Settlement {
    pub fn new(outcome: Outcome) -> Self {
        Self {
            outcome,
            output: None,
            state: None,
            format: None,
            calls: None,
            guardrails: None,
            transcript: None,
            reason: None,
        }
    }
}
