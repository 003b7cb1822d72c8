use std::sync::atomic::{AtomicBool, Ordering};

use kessai_agents::{
    CallKind, Decision, Finding, Guardrail, OnTrip, RunResult, RunState, Stage, Tool, Workflow,
};
use serde_json::json;

use crate::support::*;

fn paying(tool: Tool) -> Workflow {
    workflow([agent("A", [pay(5)]).tool(tool)])
}

fn over(name: &'static str, limit: u64) -> Guardrail {
    Guardrail::typed(name, move |payment: Payment, _| async move {
        Ok(Finding::trip_if(payment.cents > limit).info(payment.cents))
    })
}

fn edited(paused: &RunResult, cents: u64) -> RunState {
    let (mut state, edit) = (restored(paused), Some(json!({ "cents": cents }).to_string()));
    state
        .decide(
            &paused.interruptions[0],
            Decision { is_approved: true, edit, ..Default::default() },
        )
        .unwrap();
    state
}

#[tokio::test]
async fn tool_input_guardrails_allow_reject_with_a_message_or_trip() {
    let ledger = Ledger::default();
    let guarded =
        |finding| paying(ledger.pay().input_guardrail(Ledger::default().guardrail("g", finding)));
    assert_eq!(output(&guarded(Finding::reject("Too much.")), "go").await, "Too much.");
    assert_eq!(tripwire(guarded(Finding::trip()).run("go").await).stage, Stage::ToolInput);
    tripwire(guarded(Finding::replace("{}")).run("go").await);
    assert!(ledger.entries().is_empty());
    assert_eq!(output(&guarded(Finding::allow()), "go").await, "paid 5");
}

#[tokio::test]
async fn tool_output_guardrails_allow_replace_the_output_or_trip() {
    let ledger = Ledger::default();
    let guarded = |finding| paying(ledger.pay().output_guardrail(ledger.guardrail("g", finding)));
    assert_eq!(output(&guarded(Finding::allow()), "go").await, "paid 5");
    let replaced = guarded(Finding::replace("[gone]")).run("go").await.unwrap();
    assert!(replaced.output.unwrap() == "[gone]" && !replaced.state.to_json().contains("paid"));
    assert_eq!(tripwire(guarded(Finding::trip()).run("go").await).stage, Stage::ToolOutput);
}

#[tokio::test]
async fn a_tools_error_passes_its_output_guardrails_too() {
    let failing = Tool::new("pay", "", async |_: Payment, _| Err::<(), _>("bad key sk-1".into()));
    let guarded =
        failing.output_guardrail(Ledger::default().guardrail("g", Finding::replace("[gone]")));
    assert_eq!(output(&paying(guarded), "go").await, "[gone]");
}

#[tokio::test]
async fn tool_guardrails_cover_the_sub_agents_of_a_manager() {
    let ledger = Ledger::default();
    let worker = agent("Worker", [pay(500)]).tool(ledger.pay().input_guardrail(over("limit", 100)));
    assert_eq!(
        tripwire(workflow([manager("Manager", "Worker"), worker]).run("go").await).name.unwrap(),
        "limit"
    );
    assert!(ledger.entries().is_empty());
}

#[tokio::test]
async fn a_tripwire_on_one_call_keeps_its_siblings_from_starting() {
    let ledger = Ledger::default();
    let caller = agent("A", [pay(1).and_call("pay", json!({ "cents": 500 }))]);
    tripwire(
        workflow([caller.tool(ledger.pay().input_guardrail(over("limit", 100)))]).run("go").await,
    );
    assert!(ledger.entries().is_empty());
}

#[tokio::test]
async fn tool_guardrails_run_before_the_pause_and_again_before_execution() {
    static IS_FROZEN: AtomicBool = AtomicBool::new(false);
    let ledger = Ledger::default();
    let frozen =
        Guardrail::new("frozen", async |_| Ok(Finding::trip_if(IS_FROZEN.load(Ordering::SeqCst))));
    let workflow = paying(ledger.pay().input_guardrail(frozen).needs_approval(true));
    let paused = workflow.run("go").await.unwrap();
    assert!(!paused.interruptions[0].call.guardrails[0].tripped);

    IS_FROZEN.store(true, Ordering::SeqCst);
    tripwire(workflow.run(approved(&paused)).await);
    assert!(ledger.entries().is_empty());
}

#[tokio::test]
async fn every_result_has_its_output_info_and_is_tied_to_its_call() {
    let tool = Ledger::default().pay().input_guardrail(over("limit", 100)).needs_approval(true);
    let paused = workflow([agent("A", [pay(1).and_call("pay", json!({ "cents": 2 }))]).tool(tool)])
        .run("go")
        .await
        .unwrap();
    for (interruption, info) in paused.interruptions.iter().zip(["1", "2"]) {
        let [result] = &interruption.call.guardrails[..] else { panic!("expected one result") };
        assert_eq!(
            (result.output_info.as_str(), &result.call_id),
            (info, &interruption.call.call_id)
        );
    }
    assert_ne!(paused.interruptions[0].call.call_id, paused.interruptions[1].call.call_id);
}

#[tokio::test]
async fn a_held_call_becomes_a_review_and_approval_releases_exactly_that() {
    let ledger = Ledger::default();
    let workflow = paying(ledger.pay().input_guardrail(over("limit", 1).on_trip(OnTrip::Review)));
    let paused = workflow.run("go").await.unwrap();
    assert!(paused.interruptions[0].call.guardrails[0].tripped && ledger.entries().is_empty());
    assert_eq!(output(&workflow, approved(&paused)).await, "paid 5");
}

#[tokio::test]
async fn an_edit_is_checked_again_and_the_model_is_told_of_it() {
    let ledger = Ledger::default();
    let tool = ledger
        .pay()
        .needs_approval(true)
        .input_guardrail(over("soft", 100).on_trip(OnTrip::Review));
    let workflow = paying(tool.input_guardrail(over("hard", 1000)));
    let paused = workflow.run("go").await.unwrap();

    assert_eq!(tripwire(workflow.run(edited(&paused, 5000)).await).name.unwrap(), "hard");
    // The reviewer had not seen this guardrail trip, so they are asked again.
    let again = workflow.run(edited(&paused, 500)).await.unwrap();
    assert_eq!(again.interruptions[0].call.arguments, r#"{"cents":500}"#);
    assert!(ledger.entries().is_empty());

    let told =
        r#"paid 500 | A reviewer changed the arguments of your call to pay to: {"cents":500}"#;
    assert_eq!(output(&workflow, approved(&again)).await, told);
}

#[tokio::test]
async fn a_held_result_becomes_a_review_and_the_tool_does_not_run_again() {
    let ledger = Ledger::default();
    let unsure = Ledger::default().guardrail("unsure", Finding::trip()).on_trip(OnTrip::Review);
    let workflow = paying(ledger.pay().output_guardrail(unsure));
    let paused = workflow.run("go").await.unwrap();
    assert_eq!(
        (paused.interruptions[0].call.kind, &*paused.interruptions[0].call.arguments),
        (CallKind::HeldResult, "paid 5")
    );

    assert_eq!(output(&workflow, approved(&paused)).await, "paid 5");
    assert_eq!(
        output(&workflow, rejected(&paused, "Private.")).await,
        "The tool ran, but its result was withheld. Private."
    );
    assert_eq!(ledger.entries(), ["pay 5"]);
}
