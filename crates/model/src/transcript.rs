use serde::{Deserialize, Serialize};

/// What happened in a run up to a pause, as read out of its state.
pub type Transcript = Vec<Step>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    /// `agent` is set for what an agent said in this run.
    Message {
        role: String,
        agent: Option<String>,
        text: String,
    },
    Call {
        tool: String,
        arguments: String,
    },
    Output {
        tool: Option<String>,
        text: String,
    },
    Handoff {
        from: String,
        to: String,
    },
    /// The steps up to the matching [`Step::Leave`] are those of an agent used as a tool.
    Enter {
        agent: String,
    },
    Leave,
}
