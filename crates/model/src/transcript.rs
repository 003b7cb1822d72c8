use serde::{Deserialize, Serialize};

use crate::word::words;

/// What has happened in a run, for a person to read.
pub type Transcript = Vec<Step>;

words! {
    StepKind {
        User = "user",
        Instructions = "instructions",
        /// What the agent `name` said.
        Agent = "agent",
        /// The arguments given to the tool `name`.
        Call = "call",
        /// What the model was told of the tool `name`.
        Result = "result",
        /// From the agent `name` to the agent `text`.
        Handoff = "handoff",
        /// The input of the agent `name`, which is used as a tool.
        Nested = "nested",
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Step {
    pub kind: StepKind,
    pub name: Option<String>,
    pub text: String,
    /// How many agents this one is nested in.
    #[serde(default)]
    pub depth: usize,
}
