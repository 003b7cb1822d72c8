//! A review: one interrupted call, its decision and its execution.

use serde::{Deserialize, Serialize};

use crate::json::present;
use crate::word::words;
use crate::{
    ActorKind, ArgumentsProblem, ArgumentsText, CallKind, GuardrailResult, Json, ReviewId, RunId,
    Timestamp,
};

words! {
    ReviewStatus {
        Pending = "pending",
        Approved = "approved",
        Rejected = "rejected",
        Expired = "expired",
        Cancelled = "cancelled",
    }
}

words! {
    Verdict {
        Approve = "approve",
        Reject = "reject",
    }
}

words! {
    ExecutionStatus {
        Started = "started",
        Succeeded = "succeeded",
        Failed = "failed",
        /// The worker was lost during the call. A person says what happened.
        Unknown = "unknown",
        /// A worker asked to run something other than what was approved.
        Refused = "refused",
        /// The run moved on or ended without starting the call.
        NotRun = "not_run",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Review {
    pub id: ReviewId,
    pub run_id: RunId,
    pub project: String,
    pub workflow: String,
    /// Which pause of the run this call belongs to, from 1.
    pub pause: i64,
    pub status: ReviewStatus,
    pub agent: Option<String>,
    pub tool: String,
    pub kind: CallKind,
    pub call_id: Option<String>,
    /// The model's exact text, which may not be valid JSON.
    pub arguments: String,
    /// What a decision must quote. It covers agent, tool, arguments, `before` and `guardrails`.
    pub digest: String,
    /// The results that are known to be about this call.
    pub guardrails: Vec<GuardrailResult>,
    pub created_at: Timestamp,
    pub deadline: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mcp_server: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schema: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<ArgumentsProblem>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decision: Option<Decision>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub execution: Option<Execution>,
}

impl Review {
    /// The arguments that an approval lets run: the reviewer's edit, or else the model's.
    pub fn approved_arguments(&self) -> &str {
        let edit = self.decision.as_ref().and_then(|decision| decision.arguments.as_deref());
        edit.unwrap_or(&self.arguments)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Decision {
    pub verdict: Verdict,
    pub by: Decider,
    pub at: Timestamp,
    /// The digest of what the decider saw.
    pub digest: String,
    /// Present if the reviewer edited the arguments.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Decider {
    pub kind: ActorKind,
    /// A person's e-mail address.
    pub name: String,
}

/// The journal of one approved call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Execution {
    pub status: ExecutionStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finished_at: Option<Timestamp>,
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub output: Option<Json>,
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub error: Option<Json>,
    /// The person who said what an unknown execution did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resolved_by: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct DecisionRequest {
    pub verdict: Verdict,
    pub digest: String,
    /// Approves these arguments in place of the model's.
    pub arguments: Option<ArgumentsText>,
    /// With a rejection, what the model is told.
    pub message: Option<String>,
}

/// What a tool did: exactly one of the two fields.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct ToolResult {
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub output: Option<Json>,
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub error: Option<Json>,
}

/// A review in a list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ReviewSummary {
    pub id: ReviewId,
    pub run_id: RunId,
    pub workflow: String,
    pub status: ReviewStatus,
    pub agent: Option<String>,
    pub tool: String,
    pub kind: CallKind,
    pub call_id: Option<String>,
    pub digest: String,
    /// The values of the arguments on one line, ending in `…` if there are more.
    pub summary: String,
    /// Left out when they are long.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments: Option<String>,
    /// Whether a guardrail had tripped, on this call or earlier in its run.
    pub flagged: bool,
    pub created_at: Timestamp,
    pub deadline: Timestamp,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct ReviewQuery {
    /// The token's project, which is also the default.
    pub project: Option<String>,
    pub status: Option<ReviewStatus>,
    /// Text to find in the tool, agent, workflow or arguments, in any letter case.
    pub q: Option<String>,
    pub workflow: Option<String>,
    pub tool: Option<String>,
    /// Only those on which, or in whose run, a guardrail had tripped; or only the others.
    pub flagged: Option<bool>,
    /// Only those whose deadline is at most this many seconds away.
    pub due_within: Option<u32>,
    /// `age` by default.
    pub sort: Option<ReviewOrder>,
    /// 50 by default, 200 at most.
    pub limit: Option<u32>,
    /// The `next_cursor` of the previous page.
    pub cursor: Option<ReviewId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ReviewPage {
    pub reviews: Vec<ReviewSummary>,
    pub next_cursor: Option<ReviewId>,
}

words! {
    ReviewOrder {
        /// Oldest first.
        Age = "age",
        /// Soonest first.
        Deadline = "deadline",
    }
}

/// What one person needs to know of a project's desk, beside its reviews.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Activity {
    /// The reviews that others have open, and their addresses.
    pub viewers: Vec<(ReviewId, String)>,
    /// This person's decisions that can still be undone.
    pub staged: Vec<(ReviewId, Verdict)>,
}

impl Activity {
    pub fn staged_on(&self, review: &ReviewId) -> Option<Verdict> {
        self.staged.iter().find(|(id, _)| id == review).map(|(_, verdict)| *verdict)
    }

    pub fn viewers_of(&self, review: &ReviewId) -> Vec<&str> {
        self.viewers
            .iter()
            .filter(|(id, _)| id == review)
            .map(|(_, email)| email.as_str())
            .collect()
    }
}
