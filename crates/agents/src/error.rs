use kessai_model::GuardrailResult;

use crate::models::ModelError;

/// What tools, guardrails and hosts may fail with.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error(transparent)]
    Tripwire(#[from] Tripwire),
    #[error("the agent {agent} took {turns} turns without finishing")]
    MaxTurns { agent: String, turns: u32 },
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error("the final output does not fit its schema: {0}")]
    BadOutput(String),
    /// The call is not repeated, whatever becomes of the run.
    #[error("the approved call to {tool} may or may not have taken effect: {cause}")]
    OutcomeUnknown { tool: String, cause: String },
    #[error("the state was not saved by this workflow: {0}")]
    WrongWorkflow(String),
    #[error("the run was cancelled")]
    Cancelled,
    #[error("the host failed: {0}")]
    Host(BoxError),
}

/// A guardrail stopped the run, or a person refused to release what it held.
#[derive(Debug, thiserror::Error)]
#[error("the {} guardrail {} tripped", .0.stage, .0.name.as_deref().unwrap_or_default())]
pub struct Tripwire(pub Box<GuardrailResult>);

/// Agents, tools or guardrails that cannot work as they were put together.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct DefinitionError(pub String);

#[derive(Debug, thiserror::Error)]
pub enum StateError {
    #[error("not a saved run: {0}")]
    Unreadable(#[from] serde_json::Error),
    #[error("the run was saved in format {0}, which only a newer release can read")]
    Newer(u32),
    #[error("the run is not waiting for that decision")]
    NotWaiting,
}
