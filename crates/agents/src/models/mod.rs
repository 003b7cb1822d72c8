//! What an agent thinks with.

mod chat;
mod openai;
mod responses;
mod scripted;

use std::sync::Arc;

use async_trait::async_trait;
pub use openai::{Api, OpenAi, OpenAiConfig};
pub use scripted::Scripted;
use serde_json::Value;

use crate::{Item, ToolCall};

/// Takes each piece of the reply's text as it arrives.
pub type OnText<'a> = &'a mut (dyn for<'t> FnMut(&'t str) + Send);

#[async_trait]
pub trait Model: Send + Sync {
    async fn respond(
        &self,
        request: ModelRequest<'_>,
        on_text: OnText<'_>,
    ) -> Result<Reply, ModelError>;
}

#[async_trait]
impl Model for Arc<dyn Model> {
    async fn respond(
        &self,
        request: ModelRequest<'_>,
        on_text: OnText<'_>,
    ) -> Result<Reply, ModelError> {
        (**self).respond(request, on_text).await
    }
}

#[derive(Clone, Copy, Debug)]
pub struct ModelRequest<'a> {
    pub agent: &'a str,
    pub instructions: &'a str,
    pub history: &'a [Item],
    pub tools: &'a [ToolSpec],
    pub output_schema: Option<&'a Value>,
}

impl<'a> ModelRequest<'a> {
    /// The conversation's first message.
    pub fn input(&self) -> &'a str {
        if let Some(Item::User(input)) = self.history.first() { input } else { "" }
    }

    /// Each tool's name and result, oldest first.
    pub fn results(&self) -> impl DoubleEndedIterator<Item = (&'a str, &'a str)> + use<'a> {
        self.history.iter().filter_map(|item| match item {
            Item::Result { tool, text, .. } => Some((tool.as_str(), text.as_str())),
            _ => None,
        })
    }

    pub fn last_result(&self) -> Option<&'a str> {
        self.results().next_back().map(|(_, text)| text)
    }
}

#[derive(Clone, Debug)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    pub parameters: Arc<Value>,
}

/// With no calls, the text is the agent's final output.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reply {
    pub text: String,
    pub calls: Vec<ToolCall>,
}

impl Reply {
    pub fn say(text: impl Into<String>) -> Self {
        Self { text: text.into(), calls: Vec::new() }
    }

    pub fn call(tool: &str, arguments: impl ToString) -> Self {
        Self::default().and_call(tool, arguments)
    }

    pub fn and_call(mut self, tool: &str, arguments: impl ToString) -> Self {
        self.calls.push(ToolCall {
            id: String::new(),
            name: tool.into(),
            arguments: arguments.to_string(),
        });
        self
    }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ModelError {
    /// Worth trying again later.
    #[error("the model is unavailable: {0}")]
    Unavailable(String),
    #[error("the model gave no usable reply: {0}")]
    Refused(String),
}
