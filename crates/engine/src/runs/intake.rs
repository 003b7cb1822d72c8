//! Turns what a client says about a pause into a checked list of calls.

use std::collections::HashSet;

use kessai_model::json::Node;
use kessai_model::{Call, CallInput, CallKind, GuardrailResult, Json};

use crate::limits::{CALLS_PER_PAUSE, check_name, optional_name, refuse_unused};
use crate::{Error, Result};

/// The calls of an opaque state, which the client lists in full.
pub fn listed_calls(inputs: Vec<CallInput>) -> Result<Vec<Call>> {
    if inputs.is_empty() {
        return Err(Error::invalid("calls", "an opaque state needs at least one pending call"));
    }
    check_count("calls", inputs.len())?;
    let calls = inputs.into_iter().enumerate().map(|(position, input)| {
        listed_call(position, input).map_err(within(format!("calls[{position}].")))
    });
    calls.collect()
}

/// The same for a client's own framework, which has less to go by than the built-in runtime.
pub fn opaque_calls(inputs: Vec<CallInput>) -> Result<Vec<Call>> {
    let (calls, mut seen) = (listed_calls(inputs)?, HashSet::new());
    for (position, Call { agent, tool, kind, call_id, arguments, .. }) in calls.iter().enumerate() {
        if kind.is_held() {
            return Err(Error::invalid(
                format!("calls[{position}].kind"),
                "is the built-in runtime's own",
            ));
        }
        if call_id.is_some() && !seen.insert((agent, tool, call_id, arguments)) {
            return Err(Error::invalid(
                format!("calls[{position}]"),
                "cannot be told apart from an earlier call",
            ));
        }
    }
    Ok(calls)
}

fn listed_call(position: usize, input: CallInput) -> Result<Call> {
    if input.index.is_some_and(|index| index != position) {
        return Err(Error::invalid("index", "must be the call's place in the list"));
    }
    let required = |field| Error::invalid(field, "is required with an opaque state");
    let mut call = Call {
        agent: optional_name("agent", input.agent)?,
        tool: input.tool.ok_or_else(|| required("tool"))?,
        kind: input.kind.unwrap_or(CallKind::Function),
        call_id: optional_name("call_id", input.call_id)?,
        mcp_server: optional_name("mcp_server", input.mcp_server)?,
        arguments: input.arguments.ok_or_else(|| required("arguments"))?.0,
        description: input.description,
        schema: input.schema.map(|schema| readable("schema", schema)).transpose()?,
        before: None,
        guardrails: Vec::new(),
    };
    check_name("tool", &call.tool)?;
    add_evidence(&mut call, input.before, input.guardrails)?;
    Ok(call)
}

/// The calls read out of an SDK's state, with what the client adds to them by index.
pub fn annotated_calls(mut calls: Vec<Call>, inputs: Vec<CallInput>) -> Result<Vec<Call>> {
    check_count("state", calls.len())?;
    for (index, call) in calls.iter().enumerate() {
        let names = [
            ("tool", Some(&call.tool)),
            ("agent", call.agent.as_ref()),
            ("id", call.call_id.as_ref()),
        ];
        for (field, name) in names {
            optional_name(field, name.cloned()).map_err(|cause| {
                Error::invalid("state", format!("interruption {index}: {cause}"))
            })?;
        }
    }
    let mut annotated = vec![false; calls.len()];
    for (position, input) in inputs.into_iter().enumerate() {
        annotate(&mut calls, &mut annotated, input)
            .map_err(within(format!("calls[{position}].")))?;
    }
    Ok(calls)
}

fn annotate(calls: &mut [Call], annotated: &mut [bool], input: CallInput) -> Result<()> {
    let read_from_the_state = [
        ("tool", input.tool.is_some()),
        ("arguments", input.arguments.is_some()),
        ("kind", input.kind.is_some()),
        ("call_id", input.call_id.is_some()),
        ("agent", input.agent.is_some()),
        ("mcp_server", input.mcp_server.is_some()),
        ("description", input.description.is_some()),
        ("schema", input.schema.is_some()),
    ];
    refuse_unused(
        &read_from_the_state,
        "an SDK's state; for another framework, set `format` to `opaque`",
    )?;
    let index = input.index.ok_or_else(|| Error::invalid("index", "is required"))?;
    let pending = calls.len();
    let call = calls.get_mut(index).ok_or_else(|| {
        Error::invalid("index", format!("must be below {pending}, the number of pending calls"))
    })?;
    if std::mem::replace(&mut annotated[index], true) {
        return Err(Error::invalid("index", "is given twice"));
    }
    add_evidence(call, input.before, input.guardrails)
}

fn add_evidence(
    call: &mut Call,
    before: Option<Json>,
    guardrails: Option<Vec<GuardrailResult>>,
) -> Result<()> {
    call.before = before.map(|before| readable("before", before)).transpose()?;
    call.guardrails.extend(canonical_guardrails(guardrails)?);
    Ok(())
}

/// Spelled like the results read from a state, so that one result is recognised in both places.
pub fn canonical_guardrails(results: Option<Vec<GuardrailResult>>) -> Result<Vec<GuardrailResult>> {
    let mut results = results.unwrap_or_default();
    for (position, result) in results.iter_mut().enumerate() {
        result.output_info = Node::canonical(result.output_info.as_str()).map_err(|cause| {
            Error::invalid(format!("guardrails[{position}].output_info"), cause)
        })?;
    }
    Ok(results)
}

/// The evidence of a blocked run.
pub fn tripwire(results: Option<Vec<GuardrailResult>>) -> Result<Vec<GuardrailResult>> {
    let results = canonical_guardrails(results)?;
    if !results.iter().any(|result| result.tripped) {
        return Err(Error::invalid("guardrails", "a blocked run needs the result that tripped"));
    }
    Ok(results)
}

fn readable(field: &str, json: Json) -> Result<Json> {
    Node::parse(json.as_str()).map_err(|cause| Error::invalid(field, cause))?;
    Ok(json)
}

fn check_count(field: &str, calls: usize) -> Result<()> {
    if calls > CALLS_PER_PAUSE {
        let cause = format!("holds {calls} pending calls; the limit is {CALLS_PER_PAUSE}");
        return Err(Error::invalid(field, cause));
    }
    Ok(())
}

fn within(prefix: String) -> impl FnOnce(Error) -> Error {
    move |error| match error {
        Error::Invalid { field, cause } => Error::Invalid { field: prefix + &field, cause },
        other => other,
    }
}
