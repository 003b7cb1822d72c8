//! Agents with tools, handoffs, guardrails and approvals, whose runs can pause and resume.
//!
//! A run that needs an approval returns its [`RunState`]. Save it anywhere, decide, and run it
//! again, in this process or another.
//!
//! ```
//! use kessai_agents::models::{Reply, Scripted};
//! use kessai_agents::{Agent, Finding, Guardrail, OnTrip, RunState, Tool, Workflow};
//! use serde_json::json;
//!
//! #[derive(serde::Deserialize, schemars::JsonSchema)]
//! struct Refund {
//!     order: String,
//!     cents: u64,
//! }
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), kessai_agents::BoxError> {
//! let limit = Guardrail::typed("refund_limit", async |refund: Refund, _| {
//!     Ok(Finding::trip_if(refund.cents > 10_000).info(json!({ "limit": 10_000 })))
//! });
//! let refund = Tool::new("issue_refund", "Refund an order.", async |refund: Refund, _| {
//!     Ok(format!("Refunded {} on {}.", refund.cents, refund.order))
//! })
//! .input_guardrail(limit.on_trip(OnTrip::Review));
//!
//! // `models::OpenAi` is the real thing.
//! let model = Scripted::new(|request| match request.last_result() {
//!     None => Reply::call("issue_refund", json!({ "order": "A-1", "cents": 25_000 })),
//!     Some(result) => Reply::say(result),
//! });
//! let workflow = Workflow::new([Agent::new("Support", model).tool(refund)])?;
//!
//! let paused = workflow.run("My kettle arrived broken.").await?;
//! let saved = paused.state.to_json();
//!
//! let mut state = RunState::from_json(&saved)?;
//! state.approve(&paused.interruptions[0])?;
//! let done = workflow.run(state).await?;
//! assert_eq!(done.output.unwrap(), "Refunded 25000 on A-1.");
//! # Ok(())
//! # }
//! ```

mod agent;
mod condition;
mod error;
pub mod file;
mod guardrail;
pub mod guardrails;
mod history;
mod host;
mod http;
pub mod models;
mod runner;
mod schema;
mod state;
mod tool;
pub mod tools;
mod workflow;

pub use agent::Agent;
pub use condition::Condition;
pub use error::{BoxError, DefinitionError, RunError, StateError, Tripwire};
pub use guardrail::{Finding, Guardrail, OnTrip, Subject};
pub use history::{Item, ToolCall};
pub use host::{Event, Host};
pub use kessai_model::{Call, CallKind, GuardrailResult, Stage, StartAnswer, Step, StepKind};
pub use state::{Decision, Interruption, RunState};
pub use tokio_util::sync::CancellationToken;
pub use tool::{OutcomeUnknown, Tool, ToolContext};
pub use workflow::{RunResult, Streamed, Workflow};
