use std::collections::{HashMap, HashSet};

use kessai_model::json::{Node, null_non_finite, text_of};
use kessai_model::{Call, GuardrailResult, Json, Stage, StateFormat, Transcript};
use serde_json::value::RawValue;

use crate::calls::{CallView, canonical};
use crate::layout::{Agent, Item, RawItem, SavedGuardrail, State, parse, text};
use crate::{MAX_NESTING, StateError, transcript};

/// What a state says about its run.
#[derive(Debug, PartialEq, Eq)]
pub struct Reading {
    pub format: StateFormat,
    /// The pending calls, in the order of the SDK's interruptions.
    pub calls: Vec<Call>,
    /// The top agent's results stage by stage, then those of each nested agent.
    pub guardrails: Vec<GuardrailResult>,
    pub transcript: Transcript,
}

/// Reads a state that waits for at least one decision.
pub fn read_pause(state: &str) -> Result<Reading, StateError> {
    let reading = read(state)?;
    if reading.calls.is_empty() { Err(StateError::NothingPending) } else { Ok(reading) }
}

/// Reads any state, unless resuming it could run a call without a decision of its own.
pub fn read(state: &str) -> Result<Reading, StateError> {
    let cleaned = null_non_finite(state);
    let root: State = parse(&cleaned)?;
    let (format, _) = root.format_and_agent()?;
    let mut found = Found::default();
    found.visit(&root, 0)?;

    let mut seen = HashSet::new();
    let mut calls = Vec::new();
    for (index, item) in root.interruptions().iter().enumerate() {
        let mut call = pending_call(item, index)?;
        let key = CallKey::of_pending(item)?;
        let tools = found.tools.get(&key).map_or(&[][..], Vec::as_slice);
        // TypeScript files a decision under the agent and the id; Python under the whole call.
        let identity = item.agent.as_ref().and_then(|agent| text(agent.identity));
        let rest = (format == StateFormat::PythonSdk).then_some((key.tool, key.arguments));
        if !seen.insert((key.agent, identity, key.id, rest)) || tools.len() > 1 {
            return Err(StateError::Indistinguishable(call.call_id.unwrap_or_default()));
        }
        if let Some(tool) = tools.first() {
            (call.description, call.schema) = (tool.description.clone(), tool.schema.clone());
        }
        calls.push(call);
    }
    Ok(Reading { format, calls, guardrails: found.guardrails, transcript: found.transcript })
}

pub(crate) fn pending_call(item: &Item<'_>, index: usize) -> Result<Call, StateError> {
    let unknown = || {
        let kind = text(item.raw_item.kind).unwrap_or_default();
        StateError::Unreadable(format!(
            "interruption {index}, of type \"{kind}\", is not a known kind of call with an id, a \
             tool and arguments"
        ))
    };
    let view = CallView::of(&item.raw_item).ok_or_else(unknown)?;
    let name = text(item.tool_name).unwrap_or(view.name.clone());
    if view.id.is_empty() || name.is_empty() {
        return Err(unknown());
    }
    let tool = match text(item.raw_item.namespace) {
        Some(namespace) if namespace != name && name == view.name => format!("{namespace}.{name}"),
        _ => name.into_owned(),
    };
    let local_server = item.tool_origin.as_ref().and_then(|origin| origin.mcp_server_name);
    Ok(Call {
        agent: item.agent.as_ref().map(|agent| agent.name().into_owned()),
        tool,
        kind: view.kind,
        call_id: Some(view.id.to_string()),
        mcp_server: text(view.mcp_server.or(local_server)).map(Into::into),
        arguments: view.arguments()?,
        description: None,
        schema: None,
        before: None,
        guardrails: safety_checks(&item.raw_item)?,
    })
}

/// The provider's warnings about a computer call, which the SDKs by default only log.
fn safety_checks(item: &RawItem<'_>) -> Result<Vec<GuardrailResult>, StateError> {
    let provider: Option<RawItem> = item.provider_data.and_then(|data| parse(data.get()).ok());
    let checks =
        item.pending_safety_checks.or(provider.and_then(|data| data.pending_safety_checks));
    let checks: Vec<&RawValue> = checks.map_or(Ok(Vec::new()), |checks| parse(checks.get()))?;
    let results = checks.into_iter().map(|check| {
        Ok(GuardrailResult {
            stage: Stage::ToolInput,
            name: Some("provider_safety_check".into()),
            tripped: true,
            output_info: canonical(check, "a safety check")?,
            call_id: None,
        })
    });
    results.collect()
}

/// Finds a call again in the state of the agent that made it.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct CallKey {
    pub agent: String,
    pub id: String,
    pub tool: (Option<String>, String),
    pub arguments: String,
}

impl CallKey {
    /// `None` if the item is not a call.
    pub fn of(agent: &str, item: &RawItem<'_>) -> Result<Option<Self>, StateError> {
        let Some(call) = CallView::of(item) else { return Ok(None) };
        let (arguments, tool) =
            (call.arguments()?, (text(item.namespace).map(Into::into), call.name.into()));
        Ok(Some(Self { agent: agent.into(), id: call.id.into(), tool, arguments }))
    }

    pub fn of_pending(item: &Item<'_>) -> Result<Self, StateError> {
        let agent = item.agent.as_ref().map(Agent::name).unwrap_or_default();
        Self::of(&agent, &item.raw_item)?.ok_or(StateError::NothingPending)
    }
}

struct ToolFacts {
    description: Option<String>,
    schema: Option<Json>,
}

/// What is gathered from a state and from all that are nested in it.
#[derive(Default)]
struct Found {
    tools: HashMap<CallKey, Vec<ToolFacts>>,
    guardrails: Vec<GuardrailResult>,
    transcript: Transcript,
}

impl Found {
    fn visit(&mut self, state: &State<'_>, depth: usize) -> Result<(), StateError> {
        if depth > MAX_NESTING {
            return Err(StateError::NestedTooDeeply);
        }
        refuse_standing_approvals(state)?;
        self.add_tools(state)?;
        for (stage, results) in [
            (Stage::Input, &state.input_guardrail_results),
            (Stage::Output, &state.output_guardrail_results),
            (Stage::ToolInput, &state.tool_input_guardrail_results),
            (Stage::ToolOutput, &state.tool_output_guardrail_results),
        ] {
            for saved in results {
                self.guardrails.push(guardrail_result(stage, saved)?);
            }
        }
        transcript::append(&mut self.transcript, state, &state.format_and_agent()?.1.name(), depth);

        for child in state.children() {
            self.visit(&parse(&text_of(child))?, depth + 1)?;
        }
        Ok(())
    }

    fn add_tools(&mut self, state: &State<'_>) -> Result<(), StateError> {
        let (_, agent) = state.format_and_agent()?;
        for planned in state.planned_calls() {
            let Some(key) = CallKey::of(&agent.name(), &planned.tool_call)? else { continue };
            let tool = planned.tool.as_ref();
            let description = text(tool.and_then(|tool| tool.description));
            let schema = tool.and_then(|tool| tool.parameters);
            let facts = ToolFacts {
                description: description.filter(|text| !text.is_empty()).map(Into::into),
                schema: schema.map(|schema| canonical(schema, "a tool's schema")).transpose()?,
            };
            self.tools.entry(key).or_default().push(facts);
        }
        Ok(())
    }
}

fn guardrail_result(stage: Stage, saved: &SavedGuardrail) -> Result<GuardrailResult, StateError> {
    let output = &saved.output;
    let tripped = match (stage, &output.behavior) {
        (Stage::Input | Stage::Output, _) => {
            let falsy = ["false", "0", "\"\"", "[]", "{}"];
            output.tripwire_triggered.is_some_and(|value| !falsy.contains(&value.get()))
        }
        (_, behavior) => behavior.as_ref().is_none_or(|behavior| behavior.kind != "allow"),
    };
    let output_info = output.output_info.map(|info| canonical(info, "a guardrail's outputInfo"));
    Ok(GuardrailResult {
        stage,
        name: text(saved.guardrail.name).map(Into::into),
        tripped,
        output_info: output_info.transpose()?.unwrap_or_default(),
        call_id: None,
    })
}

/// The SDKs have moved their approval records several times, so every list of them is searched.
fn refuse_standing_approvals(state: &State<'_>) -> Result<(), StateError> {
    let is_standing = |(key, value): &(String, Node)| {
        matches!(key.as_str(), "approved" | "default_decision") && *value == Node::Bool(true)
    };
    for (name, records) in &state.context {
        if !name.to_ascii_lowercase().contains("approval") {
            continue;
        }
        let records = Node::parse(records.get())
            .map_err(|error| StateError::Unreadable(format!("context.{name}: {error}")))?;
        if records.walk().any(|node| matches!(node, Node::Object(of) if of.iter().any(is_standing)))
        {
            return Err(StateError::StandingApproval);
        }
    }
    Ok(())
}
