//! The shape of a workflow file.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroUsize};
use std::time::Duration;

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};
use toml::Spanned;

use crate::guardrails::{Check, Sensitive};
use crate::models::Api;

/// Text that knows its place in the file.
pub type Name = Spanned<String>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FileSpec {
    pub workflows: BTreeMap<Name, WorkflowSpec>,
    pub agents: BTreeMap<Name, AgentSpec>,
    pub tools: BTreeMap<Name, ToolSpec>,
    pub guardrails: BTreeMap<Name, GuardrailSpec>,
    pub models: BTreeMap<Name, ModelSpec>,
    pub mcp_servers: BTreeMap<Name, McpServerSpec>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WorkflowSpec {
    pub agent: Name,
    pub project: Option<String>,
    pub max_turns: Option<NonZeroU32>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AgentSpec {
    pub instructions: String,
    pub description: String,
    pub model: Option<Name>,
    pub tools: Vec<Name>,
    pub handoffs: Vec<Name>,
    pub input_guardrails: Vec<Name>,
    pub output_guardrails: Vec<Name>,
    pub output_schema: Option<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ToolSpec {
    pub http: Option<Spanned<HttpSpec>>,
    pub command: Option<Spanned<CommandSpec>>,
    pub mcp: Option<McpToolSpec>,
    pub agent: Option<Name>,
    pub description: Option<String>,
    pub parameters: Option<Spanned<Map<String, Value>>>,
    /// True, false or a condition.
    pub needs_approval: Option<Spanned<Value>>,
    pub before: Option<Name>,
    pub input_guardrails: Vec<Name>,
    pub output_guardrails: Vec<Name>,
    pub timeout: Option<Time>,
    pub max_output_bytes: Option<NonZeroUsize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HttpSpec {
    pub method: Option<String>,
    pub url: String,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    #[serde(default)]
    pub headers_env: BTreeMap<String, Name>,
    #[serde(default)]
    pub allow_hosts: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CommandSpec {
    pub argv: Vec<String>,
    pub folder: Option<Name>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct McpToolSpec {
    pub server: Name,
    pub tool: Option<Name>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct McpServerSpec {
    pub argv: Option<Vec<String>>,
    pub pass_env: Vec<Name>,
    pub url: Option<String>,
    pub headers_env: BTreeMap<String, Name>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GuardrailSpec {
    pub when: Option<Name>,
    pub patterns: Option<Spanned<Vec<String>>>,
    pub mask: Option<Vec<Sensitive>>,
    pub checker: Option<Check>,
    pub info: BTreeMap<String, Name>,
    pub criteria: Option<String>,
    pub model: Option<Name>,
    pub on_trip: Option<Spanned<Reaction>>,
    pub message: Option<Name>,
    pub blocking: bool,
    pub timeout: Option<Time>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reaction {
    Block,
    Review,
    Reject,
    Redact,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelSpec {
    pub name: String,
    pub api: Option<Api>,
    pub base_url: Option<String>,
    pub api_key_env: Option<Name>,
    pub timeout: Option<Time>,
    #[serde(default)]
    pub settings: Map<String, Value>,
}

#[derive(Clone, Copy)]
pub struct Time(pub Duration);

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let time =
            jiff::SignedDuration::deserialize(deserializer).ok().filter(|time| time.is_positive());
        let expected = || D::Error::custom("expected a time in quotes, such as \"30s\" or \"5m\"");
        time.map(|time| Self(time.unsigned_abs())).ok_or_else(expected)
    }
}
