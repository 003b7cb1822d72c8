use std::sync::Arc;

use kessai_agents::models::{Reply, Scripted};
use kessai_agents::{Agent, RunError, RunState, StepKind, Tool, Workflow};
use serde_json::{Value, json};
use tokio::sync::Barrier;

use crate::support::*;

#[tokio::test]
async fn the_loop_calls_the_model_and_its_tools_until_there_is_a_final_output() {
    let ledger = Ledger::default();
    assert_eq!(
        output(&workflow([agent("A", [pay(1), pay(2)]).tool(ledger.pay())]), "go").await,
        "paid 1 | paid 2"
    );
    assert_eq!(ledger.entries(), ["pay 1", "pay 2"]);
}

#[tokio::test]
async fn tool_calls_of_one_reply_run_concurrently() {
    let both_have_started = Arc::new(Barrier::new(2));
    let tool = Tool::new("pay", "", move |payment: Payment, _| {
        let barrier = both_have_started.clone();
        async move {
            barrier.wait().await;
            Ok(payment.cents)
        }
    });
    let caller = agent("A", [pay(1).and_call("pay", json!({ "cents": 2 }))]).tool(tool);
    assert_eq!(output(&workflow([caller]), "go").await, "1 | 2");
}

#[tokio::test]
async fn a_handoff_passes_the_conversation_on_and_can_pass_it_back() {
    let ledger = Ledger::default();
    let triage = Scripted::new(|request| match request.results().count() {
        0 => Reply::call("transfer_to_billing_desk", "{}"),
        results => Reply::say(format!("{} after {results} results", request.input())),
    });
    let billing =
        agent("Billing desk", [pay(5), Reply::call("transfer_to_triage", "")]).tool(ledger.pay());
    let result =
        workflow([Agent::new("Triage", triage).handoff("Billing desk"), billing.handoff("Triage")])
            .run("hello")
            .await
            .unwrap();
    assert_eq!(result.output.unwrap(), "hello after 3 results");
    let handoffs = result.state.transcript().iter().filter(|step| step.kind == StepKind::Handoff);
    assert!(handoffs.map(|step| &step.text).eq(["Billing desk", "Triage"]));
}

#[tokio::test]
async fn agents_are_used_as_tools_to_any_depth_and_resume_there() {
    let ledger = Ledger::default();
    let name = |level: usize| -> &'static str { format!("level {level}").leak() };
    let managers = (0..60).map(|level| manager(name(level), name(level + 1)));
    let deep = Workflow::new(
        managers.chain([agent(name(60), [pay(5)]).tool(ledger.pay().needs_approval(true))]),
    )
    .unwrap();
    let paused = deep.run("go").await.unwrap();
    assert_eq!(paused.interruptions[0].call.agent.as_deref(), Some("level 60"));
    assert_eq!(output(&deep, approved(&paused)).await, "paid 5");
}

#[tokio::test]
async fn an_agent_that_calls_itself_without_end_is_stopped() {
    assert!(output(&workflow([manager("A", "A")]), "go").await.contains("cannot be nested"));
}

#[tokio::test]
async fn a_structured_final_output_is_checked_and_typed() {
    let run =
        async |text| workflow([agent("A", [Reply::say(text)]).output::<Payment>()]).run("go").await;
    assert_eq!(
        run(r#"{"cents":5}"#).await.unwrap().output_as::<Payment>().unwrap().unwrap().cents,
        5
    );
    let error = run(r#"{"cents":"secret"}"#).await.unwrap_err();
    assert!(
        matches!(&error, RunError::BadOutput(cause) if cause.contains("/cents") && !cause.contains("secret")),
        "{error}"
    );
}

#[tokio::test]
async fn a_run_stops_at_its_turn_limit() {
    let ledger = Ledger::default();
    let endless = Agent::new("A", Scripted::new(|_| pay(1))).tool(ledger.pay());
    let error = workflow([endless]).max_turns(3).run("go").await.unwrap_err();
    assert!(matches!(error, RunError::MaxTurns { turns: 3, .. }));
    assert_eq!(ledger.entries().len(), 3);
}

#[tokio::test]
async fn the_model_is_told_of_bad_calls_and_nobody_is_asked_to_approve_them() {
    let ledger = Ledger::default();
    for (tool, arguments, told) in [
        ("nothing", "{}", "no tool named nothing"),
        ("pay", r#"{"cents":"#, "not valid JSON"),
        ("pay", r#"{"cents":-1}"#, "at /cents"),
        ("pay", r#"{"cents":1,"cents":2}"#, "appears twice"),
        ("pay", r#"{"cents":99999999999999999999}"#, "rounds"),
        ("pay", r#"{"$serde_json::private::RawValue":"{\"cents\":1}"}"#, "reserved"),
    ] {
        let caller =
            agent("A", [Reply::call(tool, arguments)]).tool(ledger.pay().needs_approval(true));
        let text = output(&workflow([caller]), "go").await;
        assert!(text.contains(told), "{text}");
    }
    assert!(ledger.entries().is_empty());
}

#[tokio::test]
async fn a_tool_gets_the_runs_context_and_its_error_goes_to_the_model() {
    let tool = Tool::new("pay", "", async |_: Payment, call| {
        Err::<Value, _>(format!("no funds in {}", call.context["shop"]).into())
    });
    let state = RunState::new("go").with_context(json!({ "shop": 7 }));
    assert_eq!(
        output(&workflow([agent("A", [pay(1)]).tool(tool)]), state).await,
        "The tool failed: no funds in 7"
    );
}

#[test]
fn agents_that_cannot_work_together_are_refused() {
    let tool = Ledger::default().pay();
    for (agents, expected) in [
        (vec![agent("A", []).handoff("B")], "no agent `B`"),
        (vec![manager("A", "B")], "no agent `B`"),
        (vec![agent("A", []), agent("A", [])], "another agent"),
        (vec![agent("A", []).tool(tool.clone()).tool(tool)], "two of its tools"),
        (vec![agent("A", []).tool(Tool::agent("two words", "", "A"))], "tool name"),
        (vec![agent("A", []).output_schema(json!({ "type": 7 }))], "schema is not valid"),
    ] {
        let error = Workflow::new(agents).err().unwrap().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[tokio::test]
async fn nested_agents_share_one_budget_of_model_calls() {
    let ask = json!({ "input": "go" });
    let doubling = agent("A", [Reply::call("ask", &ask).and_call("ask", &ask)])
        .tool(Tool::agent("ask", "", "A"));
    assert!(matches!(
        workflow([doubling]).max_turns(2).run("go").await,
        Err(RunError::MaxTurns { turns: 40, .. })
    ));
}

#[tokio::test]
async fn a_model_that_says_nothing_is_asked_again() {
    let ledger = Ledger::default();
    assert!(workflow([Agent::new("A", ledger.model(" "))]).max_turns(2).run("go").await.is_err());
    assert_eq!(ledger.entries().len(), 2);
}
