//! The parts of a saved state that Kessai uses. Python's names are aliases of TypeScript's.
//!
//! Unknown fields are skipped, so a newer schema version is read as long as these still fit.
//! Leaves stay raw: they may hold what `String` cannot, and editing needs their position.

use std::borrow::Cow;
use std::collections::BTreeMap;

use kessai_model::StateFormat;
use kessai_model::json::text_of;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::StateError;

pub type Raw<'a> = Option<&'a RawValue>;

pub fn text(raw: Raw<'_>) -> Option<Cow<'_, str>> {
    raw.map(text_of)
}

/// Parses a part of a state. An error names the path within that part.
pub fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, StateError> {
    serde_json::from_str(json).map_err(|error| {
        // Tracking the path is slow, so it is done only to explain a failure.
        let mut reader = serde_json::Deserializer::from_str(json);
        let located = serde_path_to_error::deserialize::<_, T>(&mut reader).err();
        StateError::Unreadable(located.map_or(error.to_string(), |error| error.to_string()))
    })
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"), expecting = "a JSON object")]
pub struct State<'a> {
    #[serde(rename = "$schemaVersion")]
    _version: String,
    #[serde(rename = "currentAgent")]
    typescript_agent: Option<Agent<'a>>,
    #[serde(rename = "current_agent")]
    python_agent: Option<Agent<'a>>,
    pub context: BTreeMap<String, &'a RawValue>,
    #[serde(alias = "current_step")]
    current_step: Option<CurrentStep<'a>>,
    #[serde(alias = "original_input")]
    pub original_input: Raw<'a>,
    #[serde(default, alias = "generated_items")]
    pub generated_items: Vec<Item<'a>>,
    #[serde(alias = "last_processed_response")]
    pub last_processed_response: Option<ProcessedResponse<'a>>,
    #[serde(default, alias = "input_guardrail_results")]
    pub input_guardrail_results: Vec<SavedGuardrail<'a>>,
    #[serde(default, alias = "output_guardrail_results")]
    pub output_guardrail_results: Vec<SavedGuardrail<'a>>,
    #[serde(default, alias = "tool_input_guardrail_results")]
    pub tool_input_guardrail_results: Vec<SavedGuardrail<'a>>,
    #[serde(default, alias = "tool_output_guardrail_results")]
    pub tool_output_guardrail_results: Vec<SavedGuardrail<'a>>,
    #[serde(default)]
    pending_agent_tool_runs: BTreeMap<String, &'a RawValue>,
    // These three only repeat calls, so only an edit looks inside.
    #[serde(alias = "session_items")]
    pub session_items: Raw<'a>,
    #[serde(alias = "model_responses")]
    pub model_responses: Raw<'a>,
    #[serde(alias = "last_model_response")]
    pub last_model_response: Raw<'a>,
}

impl<'a> State<'a> {
    pub fn format_and_agent(&self) -> Result<(StateFormat, &Agent<'a>), StateError> {
        match (&self.typescript_agent, &self.python_agent) {
            (Some(agent), None) => Ok((StateFormat::TypeScriptSdk, agent)),
            (None, Some(agent)) => Ok((StateFormat::PythonSdk, agent)),
            _ => Err(StateError::Unreadable("expected `currentAgent` or `current_agent`".into())),
        }
    }

    /// Pending calls, those of nested agents included.
    pub fn interruptions(&self) -> &[Item<'a>] {
        match &self.current_step {
            Some(CurrentStep { kind, data: Some(data) }) if kind == "next_step_interruption" => {
                &data.interruptions
            }
            _ => &[],
        }
    }

    /// The calls of the model's last response, each beside its tool.
    pub fn planned_calls(&self) -> impl Iterator<Item = &PlannedCall<'a>> {
        self.last_processed_response.iter().flat_map(|response| {
            [
                &response.functions,
                &response.custom_tool_actions,
                &response.shell_actions,
                &response.local_shell_actions,
                &response.apply_patch_actions,
                &response.computer_actions,
            ]
            .into_iter()
            .flatten()
        })
    }

    /// The states of paused agents that are used as tools: JSON strings in TypeScript, and
    /// objects in Python.
    pub fn children(&self) -> impl Iterator<Item = &'a RawValue> {
        let python = self.planned_calls().filter_map(|call| call.agent_run_state);
        self.pending_agent_tool_runs.values().copied().chain(python)
    }
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct Agent<'a> {
    name: &'a RawValue,
    /// Set when agents share a name.
    pub identity: Raw<'a>,
}

impl<'a> Agent<'a> {
    pub fn name(&self) -> Cow<'a, str> {
        text_of(self.name)
    }
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct CurrentStep<'a> {
    #[serde(rename = "type")]
    kind: String,
    data: Option<StepData<'a>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct StepData<'a> {
    #[serde(default)]
    interruptions: Vec<Item<'a>>,
}

/// The SDK's wrapper around something that the model said or was told.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct Item<'a> {
    #[serde(rename = "type")]
    pub kind: Raw<'a>,
    #[serde(alias = "raw_item")]
    pub raw_item: RawItem<'a>,
    pub agent: Option<Agent<'a>>,
    #[serde(alias = "tool_name")]
    pub tool_name: Raw<'a>,
    #[serde(alias = "tool_origin")]
    pub tool_origin: Option<ToolOrigin<'a>>,
    #[serde(alias = "source_agent")]
    pub source_agent: Option<Agent<'a>>,
    #[serde(alias = "target_agent")]
    pub target_agent: Option<Agent<'a>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct ToolOrigin<'a> {
    pub mcp_server_name: Raw<'a>,
}

/// A message, call or output in the model's own terms.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct RawItem<'a> {
    #[serde(rename = "type")]
    pub kind: Raw<'a>,
    pub id: Raw<'a>,
    #[serde(alias = "callId")]
    pub call_id: Raw<'a>,
    pub name: Raw<'a>,
    pub namespace: Raw<'a>,
    pub server_label: Raw<'a>,
    pub arguments: Raw<'a>,
    pub input: Raw<'a>,
    pub action: Raw<'a>,
    pub actions: Raw<'a>,
    pub operation: Raw<'a>,
    pub operations: Raw<'a>,
    pub pending_safety_checks: Raw<'a>,
    pub role: Raw<'a>,
    pub content: Raw<'a>,
    pub output: Raw<'a>,
    #[serde(alias = "providerData")]
    pub provider_data: Raw<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct ProcessedResponse<'a> {
    #[serde(default)]
    functions: Vec<PlannedCall<'a>>,
    #[serde(default, alias = "custom_tool_actions")]
    custom_tool_actions: Vec<PlannedCall<'a>>,
    #[serde(default, alias = "shell_actions")]
    shell_actions: Vec<PlannedCall<'a>>,
    #[serde(default, alias = "local_shell_actions")]
    local_shell_actions: Vec<PlannedCall<'a>>,
    #[serde(default, alias = "apply_patch_actions")]
    apply_patch_actions: Vec<PlannedCall<'a>>,
    #[serde(default, alias = "computer_actions")]
    computer_actions: Vec<PlannedCall<'a>>,
    #[serde(alias = "new_items")]
    pub new_items: Raw<'a>,
    pub interruptions: Raw<'a>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct PlannedCall<'a> {
    #[serde(alias = "toolCall")]
    pub tool_call: RawItem<'a>,
    #[serde(alias = "custom_tool")]
    pub tool: Option<Tool<'a>>,
    agent_run_state: Raw<'a>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct Tool<'a> {
    pub description: Raw<'a>,
    #[serde(alias = "paramsJsonSchema")]
    pub parameters: Raw<'a>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct ModelResponse<'a> {
    #[serde(default)]
    pub output: Vec<RawItem<'a>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct SavedGuardrail<'a> {
    pub guardrail: GuardrailName<'a>,
    pub output: GuardrailOutput<'a>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct GuardrailName<'a> {
    pub name: Raw<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct GuardrailOutput<'a> {
    pub output_info: Raw<'a>,
    /// Python saves whatever the guardrail returned, which need not be a boolean.
    pub tripwire_triggered: Raw<'a>,
    pub behavior: Option<Behavior>,
}

#[derive(Deserialize)]
pub struct Behavior {
    #[serde(rename = "type")]
    pub kind: String,
}
