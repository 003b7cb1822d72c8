use kessai_model::{CallKind, StateFormat, Step, StepKind};
use kessai_runstate::{MAX_NESTING, StateError, read, read_pause};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::{described_states, state};

fn value(name: &str) -> Value {
    serde_json::from_str(&state(name)).unwrap()
}

fn kind(sdk_spelling: &str) -> CallKind {
    match sdk_spelling {
        "mcp_approval_request" => CallKind::HostedMcp,
        "custom_tool_call" => CallKind::Custom,
        other => other.trim_end_matches("_call").parse().unwrap(),
    }
}

#[test]
fn every_state_reads_as_its_sdk_reported() {
    for name in described_states() {
        let expected = value(&format!("{name}.expected"));
        let reading = read(&state(&name)).unwrap_or_else(|error| panic!("{name}: {error}"));
        let python = name.starts_with("python");
        assert_eq!(reading.format == StateFormat::PythonSdk, python, "{name}");

        let interruptions = expected["interruptions"].as_array().unwrap();
        assert_eq!(reading.calls.len(), interruptions.len(), "{name}");
        if interruptions.is_empty() {
            assert_eq!(read_pause(&state(&name)), Err(StateError::NothingPending), "{name}");
            continue;
        }
        for (call, expected) in reading.calls.iter().zip(interruptions) {
            assert_eq!(call.agent.as_deref(), expected["agent"].as_str(), "{name}");
            assert_eq!(call.tool, expected["tool"], "{name}");
            assert_eq!(call.kind, kind(expected["kind"].as_str().unwrap()), "{name}");
            assert_eq!(call.call_id.as_deref(), expected["call_id"].as_str(), "{name}");
            match &expected["arguments"] {
                Value::String(text) => assert_eq!(&call.arguments, text, "{name}"),
                json => assert_eq!(&call.arguments.parse::<Value>().unwrap(), json, "{name}"),
            }
        }
        let top_level = expected["guardrails"].as_array().unwrap();
        let found = json!(reading.guardrails);
        let found = found.as_array().unwrap();
        assert_eq!(&found[..top_level.len()], top_level, "{name}");
        assert!(found.len() == top_level.len() || name.contains("nested"), "{name}");
    }
}

#[test]
fn guardrails_of_all_four_stages_are_read() {
    for name in ["typescript/guardrails_all_completed", "python/guardrails_completed"] {
        let guardrails = read(&state(name)).unwrap().guardrails;
        assert_eq!(json!(guardrails), value(&format!("{name}.expected"))["guardrails"]);
    }
}

#[test]
fn a_nested_call_gets_its_tool_and_guardrails_from_the_nested_state() {
    for name in ["typescript/nested_as_tool", "python/nested_guardrails"] {
        let reading = read_pause(&state(name)).unwrap();
        assert!(reading.calls[0].description.as_ref().unwrap().to_lowercase().contains("refund"));
        assert!(reading.calls[0].schema.as_ref().unwrap().as_str().contains("order_id"));
        assert_eq!(reading.guardrails[0].name.as_deref(), Some("refund_limit"), "{name}");
    }
}

#[test]
fn mcp_calls_name_their_server() {
    for (name, server) in [
        ("python/local_mcp", "crm"),
        ("python/hosted_mcp", "tracker"),
        ("typescript/hosted_mcp", "tracker"),
    ] {
        assert_eq!(read_pause(&state(name)).unwrap().calls[0].mcp_server.as_deref(), Some(server));
    }
}

#[test]
fn a_providers_safety_warning_is_a_tripped_result_on_its_call() {
    let warning = r#""pending_safety_checks":[{"code":"malicious_instructions"}]"#;
    let state =
        value("typescript/computer").to_string().replace(r#""pending_safety_checks":[]"#, warning);
    let result = read_pause(&state).unwrap().calls.remove(0).guardrails.remove(0);
    assert!(result.tripped && result.output_info.as_str().contains("malicious_instructions"));
}

#[test]
fn a_call_that_the_provider_made_itself_is_in_the_transcript() {
    let mut state = value("python/refund");
    let call =
        json!({ "type": "mcp_call", "name": "delete_repo", "arguments": "{}", "output": "gone" });
    state["generated_items"] = json!([{ "type": "tool_call_item", "raw_item": call }]);
    let steps = read(&state.to_string()).unwrap().transcript;
    let told: Vec<_> =
        steps[1..].iter().map(|step| (step.kind, step.name.as_deref(), &*step.text)).collect();
    assert_eq!(
        told,
        [
            (StepKind::Call, Some("delete_repo"), "{}"),
            (StepKind::Result, Some("delete_repo"), "gone")
        ]
    );
}

fn outline(name: &str) -> Vec<String> {
    let steps = read(&state(name)).unwrap().transcript.into_iter();
    steps
        .map(|Step { kind, name, text, depth }| {
            let (indent, name) = (" ".repeat(depth), name.unwrap_or_default());
            match kind {
                StepKind::Result => format!("{indent}{name} gave {text}"),
                StepKind::Handoff => format!("{indent}{name} to {text}"),
                _ => format!("{indent}{kind} {name}").trim_end().to_owned(),
            }
        })
        .collect()
}

#[test]
fn the_transcript_follows_tools_handoffs_and_nesting() {
    assert_eq!(
        outline("python/handoff_refund"),
        ["user", "Triage to Billing", "call issue_refund"]
    );
    assert_eq!(
        outline("python/nested_as_tool"),
        ["user", "call ask_billing", " nested Billing", " call issue_refund"]
    );
    assert_eq!(
        outline("typescript/guardrails_all_completed"),
        ["user", "call issue_refund", "issue_refund gave issue_refund ok", "agent Support agent"]
    );
    assert!(outline("typescript/edge/lone_surrogate_and_nul")[2].ends_with("\0truncated: \\ud83d"));
}

#[test]
fn the_apps_context_is_never_read() {
    let state = state("python/dataclass_context");
    assert!(state.contains("FAKE-CONTEXT-TOKEN"));
    assert!(!format!("{:?}", read(&state).unwrap()).contains("FAKE-CONTEXT-TOKEN"));
}

#[test]
fn formatting_and_key_order_change_nothing() {
    for name in described_states().iter().filter(|name| !name.contains("edge")) {
        let mut sorted = value(name);
        sorted.sort_all_objects();
        let pretty = serde_json::to_string_pretty(&sorted).unwrap().replace('\n', "\r\n");
        assert_eq!(read(&format!("{pretty}\r\n")), read(&state(name)), "{name}");
    }
}

#[test]
fn a_newer_version_is_read_while_its_shape_fits() {
    let mut newer = value("typescript/refund");
    newer["$schemaVersion"] = json!("1.99");
    newer["somethingNew"] = json!([1]);
    let items = newer["generatedItems"].as_array_mut().unwrap();
    items.push(json!({"type": "new_item", "rawItem": {"type": "new", "name": 7}}));
    assert_eq!(read(&newer.to_string()), read(&state("typescript/refund")));

    newer["currentStep"]["data"]["interruptions"][0]["rawItem"]["type"] = json!("robot_call");
    assert!(read(&newer.to_string()).unwrap_err().to_string().contains("robot_call"));
    newer["currentStep"]["data"]["interruptions"] = json!(7);
    let error = read(&newer.to_string()).unwrap_err().to_string();
    assert!(error.contains("currentStep.data.interruptions"), "{error}");
}

/// Wraps a Python state in `depth` managers.
fn nest(inner: &Value, depth: usize) -> String {
    let mut manager = value("python/nested_as_tool");
    manager["current_step"] = inner["current_step"].clone();
    manager["last_processed_response"]["functions"][0]["agent_run_state"] = json!("CHILD");
    let manager = manager.to_string();
    (0..depth).fold(inner.to_string(), |child, _| manager.replace("\"CHILD\"", &child))
}

#[test]
fn nesting_is_followed_to_the_stated_depth() {
    let inner = value("python/guardrails_pre_approval");
    let deep = read_pause(&nest(&inner, MAX_NESTING)).unwrap();
    let flat = read_pause(&inner.to_string()).unwrap();
    assert_eq!((deep.calls, deep.guardrails), (flat.calls, flat.guardrails));
    assert_eq!(read(&nest(&inner, MAX_NESTING + 1)), Err(StateError::NestedTooDeeply));
}

#[test]
fn standing_approvals_are_refused_wherever_they_are() {
    let mut old = value("python/old/refund");
    old["context"]["approvals"] = json!({"send_email": {"approved": true, "rejected": []}});
    for state in [
        state("typescript/edge/standing_approval"),
        state("python/edge/standing_approval"),
        nest(&value("python/edge/standing_approval"), 2),
        old.to_string(),
    ] {
        assert_eq!(read(&state), Err(StateError::StandingApproval));
    }
}

#[test]
fn the_word_approved_in_the_apps_context_is_no_standing_approval() {
    let mut state = value("typescript/refund");
    state["context"]["context"] = json!({"approvals": {"approved": true}});
    assert!(read_pause(&state.to_string()).is_ok());
}

#[test]
fn calls_that_one_decision_would_settle_together_are_refused() {
    let same_agent =
        state("typescript/nested_call_id_collision").replace("Billing US", "Billing JP");
    let mut repeated = value("python/refund");
    let pending = repeated["current_step"]["data"]["interruptions"].as_array_mut().unwrap();
    pending.push(pending[0].clone());
    for state in [same_agent, repeated.to_string()] {
        assert!(matches!(read(&state), Err(StateError::Indistinguishable(_))));
    }
}

#[test]
fn other_text_is_unreadable() {
    let deep = "[".repeat(100_000);
    for text in ["", "null", "[]", "{}", "hello", r#"{"$schemaVersion":"1.0","context":{}}"#, &deep]
    {
        assert!(matches!(read(text), Err(StateError::Unreadable(_))), "{text:.20}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), cases: 500, ..Default::default() })]

    #[test]
    fn a_damaged_state_is_refused_or_keeps_its_call(
        name in prop::sample::select(&["typescript/nested_as_tool", "python/edge/nan_and_lone_surrogate"][..]),
        at in any::<prop::sample::Index>(),
        length in 0..12usize,
        insert in r#"[\[\]{}",:\\]?|NaN|\\ud800|null|日"#,
    ) {
        let mut text = state(name);
        let start = text.floor_char_boundary(at.index(text.len()));
        text.replace_range(start..text.floor_char_boundary(start + length), &insert);
        if let Ok(reading) = read_pause(&text) {
            prop_assert_eq!(reading.calls.len(), 1);
        }
    }
}
