use kessai_model::CallKind;
use kessai_runstate::{StateError, edit, read, read_pause};
use serde_json::Value;

use crate::{described_states, state};

#[test]
fn an_edit_changes_its_own_call_and_no_other() {
    for name in described_states() {
        let original = read(&state(&name)).unwrap();
        for (index, call) in original.calls.iter().enumerate() {
            let arguments = match call.kind {
                CallKind::HostedMcp => continue,
                CallKind::Computer => r#"[{"text":"編集","type":"type"}]"#,
                _ => r#"{"edited":"編集 \"x\""}"#,
            };
            let edited = read(&edit(&state(&name), &[(index, arguments)]).unwrap()).unwrap();
            let mut expected = original.calls.clone();
            expected[index].arguments = arguments.into();
            assert_eq!(edited.calls, expected, "{name}");
            assert_eq!(edited.guardrails, original.guardrails, "{name}");
        }
    }
}

#[test]
fn python_keeps_no_copy_or_fingerprint_of_the_original() {
    for name in ["python/refund", "python/nested_as_tool"] {
        let edited = edit(&state(name), &[(0, "{}")]).unwrap();
        assert!(!edited.contains("cracked lid"), "{name}");
        assert!(!edited.contains("\"call_refund_1\": {"), "{name}");
        assert!(!edited.contains("\"call_refund_1\":{"), "{name}");
    }
    let edited: Value = edit(&state("python/refund"), &[(0, "{}")]).unwrap().parse().unwrap();
    let original: Value = state("python/refund").parse().unwrap();
    assert_eq!(edited["context"]["context"], original["context"]["context"]);
    assert_eq!(edited["context"]["tool_invocations"].as_object().unwrap().len(), 1);
}

#[test]
fn what_rust_cannot_parse_survives_an_edit() {
    let original = state("python/edge/nan_and_lone_surrogate");
    let edited = edit(&original, &[(0, "{}")]).unwrap();
    for oddity in [": NaN", "\\ud8"] {
        assert_eq!(edited.matches(oddity).count(), original.matches(oddity).count());
        assert!(edited.contains(oddity), "{oddity}");
    }
}

#[test]
fn nested_calls_that_differ_only_in_their_agent_are_edited_apart() {
    let twins = state("typescript/nested_call_id_collision")
        .replace("USD", "JPY")
        .replace(":320,", ":48000,");
    let before = read_pause(&twins).unwrap().calls;
    assert_eq!(before[0].arguments, before[1].arguments);

    let after = read_pause(&edit(&twins, &[(1, "{}")]).unwrap()).unwrap().calls;
    assert_eq!(after[0], before[0]);
    assert_eq!((after[1].arguments.as_str(), &after[1].schema), ("{}", &before[1].schema));
}

#[test]
fn a_hosted_mcp_call_cannot_be_edited() {
    let edited = edit(&state("typescript/hosted_mcp"), &[(0, "{}")]);
    assert!(matches!(edited, Err(StateError::NotEditable(_))));
}
