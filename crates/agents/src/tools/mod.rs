//! Ready-made tools. Each needs approval by default, apart from an HTTP GET.

mod command;
mod http;
mod mcp;

use std::time::Duration;

pub use command::CommandTool;
pub use http::HttpTool;
pub use mcp::{McpServer, McpTransport};
use serde_json::Value;

use crate::DefinitionError;

const LONGEST_SECRET: usize = 256;
const LONGEST_NUMBER: usize = 24;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub timeout: Duration,
    pub max_output_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { timeout: Duration::from_secs(30), max_output_bytes: 100_000 }
    }
}

impl Limits {
    /// Output for the model, which is told if there was more.
    fn text(&self, output: &[u8]) -> String {
        if output.len() <= self.max_output_bytes {
            return String::from_utf8_lossy(output).into_owned();
        }
        // Half a key or a card number would get past a mask, so the last word or number goes too.
        let kept = &output[..self.max_output_bytes];
        let in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || b"-_.@+/=".contains(byte);
        let kept = &kept
            [..kept.len() - kept.iter().rev().take(LONGEST_SECRET).take_while(in_word).count()];
        let in_number = |byte: &&u8| byte.is_ascii_digit() || b" -.".contains(byte);
        let kept = &kept
            [..kept.len() - kept.iter().rev().take(LONGEST_NUMBER).take_while(in_number).count()];
        format!("{}\n[cut off at {} bytes]", String::from_utf8_lossy(kept), self.max_output_bytes)
    }
}

/// The parameter that `{name}` stands for. A placeholder is a whole word, never part of one.
fn placeholder<'a>(word: &'a str, schema: &Value) -> Result<Option<&'a str>, DefinitionError> {
    let parameters = schema["properties"].as_object().into_iter().flat_map(|fields| fields.keys());
    let is_name = |name: &&str| {
        !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-')
    };
    match word.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).filter(is_name) {
        Some(name) if schema["properties"].get(name).is_some() => Ok(Some(name)),
        Some(name) => {
            Err(DefinitionError(format!("`{{{name}}}` is not one of the tool's parameters")))
        }
        None => match parameters.into_iter().find(|name| word.contains(&format!("{{{name}}}"))) {
            Some(name) => Err(DefinitionError(format!(
                "`{{{name}}}` must stand alone, because a value is never spliced into other text"
            ))),
            None => Ok(None),
        },
    }
}

/// A value as one word, or a list of values as several.
fn words(value: &Value) -> Vec<String> {
    match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items.iter().cloned().map(crate::tool::text_of).collect(),
        other => vec![crate::tool::text_of(other.clone())],
    }
}
