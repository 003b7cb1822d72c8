//! The words that every part of Kessai shares: ids, wire types and the state machine.
//!
//! Nothing here does I/O, so the same code runs on the server and in the browser.

mod access;
mod arguments;
mod call;
pub mod diff;
mod guardrail;
mod ids;
pub mod json;
mod lease;
mod pause;
mod progress;
pub mod reveal;
mod review;
mod run;
mod settings;
mod time;
mod transcript;
mod word;

pub use access::{ActorKind, Membership, Permission, Role};
pub use arguments::{ArgumentsProblem, ArgumentsText, NumberReader};
pub use call::{Call, CallKind};
pub use guardrail::{GuardrailResult, Stage};
pub use ids::{LeaseId, ReviewId, RunId, TokenId, UserId};
pub use json::Json;
pub use lease::{
    Heartbeat, Lease, LeaseDecision, LeaseRequest, Leases, Outcome, Renewal, Settlement,
    StartAnswer, StartRequest,
};
pub use pause::{CallInput, StateFormat, StateText};
pub use progress::{RunEvent, WorkflowInfo, Workflows};
pub use review::{
    Activity, Decider, Decision, DecisionRequest, Execution, ExecutionStatus, Review, ReviewOrder,
    ReviewPage, ReviewQuery, ReviewStatus, ReviewSummary, ToolResult, Verdict,
};
pub use run::{NewRun, Run, RunPage, RunQuery, RunStatus, RunSummary};
pub use settings::{LinkPurpose, Member, SignIn, TokenInfo};
pub use time::Timestamp;
pub use transcript::{Step, StepKind, Transcript};
pub use word::UnknownWord;
