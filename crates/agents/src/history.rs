use serde::{Deserialize, Serialize};

/// One entry of the conversation that a model is sent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Item {
    User(String),
    /// One reply of the model. A [`Item::Result`] for each call follows it.
    Assistant {
        text: String,
        calls: Vec<ToolCall>,
    },
    Result {
        call_id: String,
        tool: String,
        text: String,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// The model's exact text, which may not be valid JSON.
    pub arguments: String,
}
