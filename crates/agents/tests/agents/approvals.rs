use async_trait::async_trait;
use kessai_agents::models::Reply;
use kessai_agents::{
    BoxError, CancellationToken, Decision, Finding, Host, OutcomeUnknown, RunError, RunState,
    StartAnswer, StateError, StepKind, Tool, Workflow,
};
use kessai_model::Json;
use serde_json::json;

use crate::support::*;

fn gated(ledger: &Ledger) -> Tool {
    ledger.pay().needs_approval(true)
}

#[tokio::test]
async fn approving_or_rejecting_resumes_the_same_run_with_no_new_user_turn() {
    let ledger = Ledger::default();
    let build = || {
        workflow([agent("A", [pay(5)])
            .tool(gated(&ledger).before(async |_: Payment, _| Ok(json!({ "balance": 9 }))))])
    };
    let paused = build().run("go").await.unwrap();
    let call = &paused.interruptions[0].call;
    assert_eq!(
        (&*call.tool, &*call.arguments, call.before.as_ref().unwrap().as_str()),
        ("pay", r#"{"cents":5}"#, r#"{"balance":9}"#)
    );

    assert_eq!(output(&build(), rejected(&paused, "Not today.")).await, "Not today.");
    assert!(ledger.entries().is_empty());
    let done = build().run(approved(&paused)).await.unwrap();
    let kinds: Vec<_> = done.state.transcript().iter().map(|step| step.kind).collect();
    assert_eq!(kinds, [StepKind::User, StepKind::Call, StepKind::Result, StepKind::Agent]);
    // A finished state only gives its output again.
    assert_eq!(output(&build(), done.state).await, "paid 5");
    assert_eq!(ledger.entries(), ["pay 5"]);
}

#[tokio::test]
async fn needs_approval_can_be_a_condition_on_the_arguments() {
    let ledger = Ledger::default();
    let tool = ledger.pay().needs_approval_when(|payment: Payment, _| payment.cents > 100);
    let paused = workflow([agent("A", [pay(100), pay(101)]).tool(tool)]).run("go").await.unwrap();
    assert_eq!((ledger.entries(), paused.interruptions.len()), (vec!["pay 100".into()], 1));
}

#[tokio::test]
async fn undecided_calls_keep_waiting_while_approved_ones_run_once() {
    let ledger = Ledger::default();
    let workflow =
        workflow(
            [agent("A", [pay(1).and_call("pay", json!({ "cents": 2 }))]).tool(gated(&ledger))],
        );
    let first = workflow.run("go").await.unwrap();
    let mut state = restored(&first);
    state.approve(&first.interruptions[1]).unwrap();

    let second = workflow.run(state).await.unwrap();
    assert_eq!(second.interruptions, first.interruptions[..1]);
    let stale = restored(&second)
        .approve(&kessai_agents::Interruption { index: 0, ..first.interruptions[1].clone() });
    assert!(matches!(stale, Err(StateError::NotWaiting)));
    assert_eq!(output(&workflow, approved(&second)).await, "paid 1 | paid 2");
    assert_eq!(ledger.entries(), ["pay 2", "pay 1"]);
}

#[tokio::test]
async fn approvals_hold_after_a_handoff_and_beside_one() {
    let ledger = Ledger::default();
    let first =
        agent("A", [pay(1).and_call("transfer_to_b", "{}")]).tool(gated(&ledger)).handoff("B");
    let workflow = workflow([first, agent("B", [pay(2)]).tool(gated(&ledger))]);
    let beside = workflow.run("go").await.unwrap();
    let after = workflow.run(approved(&beside)).await.unwrap();
    assert_eq!(after.interruptions[0].call.agent.as_deref(), Some("B"));
    assert_eq!(output(&workflow, approved(&after)).await, "paid 2");
    assert_eq!(ledger.entries(), ["pay 1", "pay 2"]);
}

#[tokio::test]
async fn approvals_hold_inside_nested_agents_whose_calls_are_identical() {
    let ledger = Ledger::default();
    let ask = json!({ "input": "go" });
    let top = agent("Top", [Reply::call("ask", &ask).and_call("ask", &ask)])
        .tool(Tool::agent("ask", "", "Worker"));
    let workflow = workflow([top, agent("Worker", [pay(5)]).tool(gated(&ledger))]);
    let paused = workflow.run("go").await.unwrap();
    assert_eq!(paused.interruptions[0].call, paused.interruptions[1].call);

    let mut state = restored(&paused);
    state.reject(&paused.interruptions[0], "Once is enough.").unwrap();
    state.approve(&paused.interruptions[1]).unwrap();
    assert_eq!(output(&workflow, state).await, "Once is enough. | paid 5");
    assert_eq!(ledger.entries(), ["pay 5"]);
}

#[tokio::test]
async fn a_state_is_versioned_and_needs_the_workflow_that_saved_it() {
    let paused =
        workflow([agent("A", [pay(5)]).tool(gated(&Ledger::default()))]).run("go").await.unwrap();
    let newer = paused.state.to_json().replacen(r#""format":1"#, r#""format":2"#, 1);
    for json in [&newer, r#"{"format":2,"anything":[]}"#] {
        assert!(matches!(RunState::from_json(json), Err(StateError::Newer(2))));
    }
    assert!(matches!(RunState::from_json("{}"), Err(StateError::Unreadable(_))));
    assert!(matches!(
        workflow([agent("A", [])]).run(approved(&paused)).await,
        Err(RunError::WrongWorkflow(_))
    ));
}

/// Notes what it is asked and told, and always gives the same answer. `None` is an outage.
struct Journal(Ledger, Option<StartAnswer>);

#[async_trait]
impl Host for Journal {
    async fn has_run(&self, _: &str) -> Result<bool, BoxError> {
        Ok(matches!(self.1, Some(StartAnswer::Replay { .. })))
    }

    async fn start(&self, ticket: &str, arguments: &str) -> Result<StartAnswer, BoxError> {
        self.0.note(format!("start {ticket} {arguments}"));
        Ok(self.1.clone().ok_or("unreachable")?)
    }

    async fn finish(&self, ticket: &str, result: Result<&str, &str>) -> Result<(), BoxError> {
        self.0.note(format!("finish {ticket} {result:?}"));
        Ok(())
    }

    async fn checkpoint(&self, _: &RunState) -> Result<(), BoxError> {
        self.0.note("checkpoint");
        Ok(())
    }
}

async fn with_ticket(tool: Tool) -> (Workflow, RunState) {
    let workflow = workflow([agent("A", [pay(5)]).tool(tool.needs_approval(true))]);
    let paused = workflow.run("go").await.unwrap();
    let mut state = restored(&paused);
    let decision = Decision { is_approved: true, ticket: Some("t1".into()), ..Default::default() };
    state.decide(&paused.interruptions[0], decision).unwrap();
    (workflow, state)
}

#[tokio::test]
async fn an_approved_call_runs_only_if_the_host_says_so() {
    let start = r#"start t1 {"cents":5}"#;
    let replay = StartAnswer::Replay { output: Some(Json::string("paid before")), error: None };
    for (answer, told, entries) in [
        (
            Some(StartAnswer::Run),
            Some("paid 5"),
            vec![start, "pay 5", r#"finish t1 Ok("paid 5")"#, "checkpoint"],
        ),
        (Some(replay), Some("paid before"), vec![start, "checkpoint"]),
        (
            Some(StartAnswer::Refuse { message: "Refused.".into() }),
            Some("Refused."),
            vec![start, "checkpoint"],
        ),
        (None, None, vec![start]),
    ] {
        let ledger = Ledger::default();
        let (workflow, mut state) = with_ticket(ledger.pay()).await;
        let outcome = workflow
            .advance(&mut state, &Journal(ledger.clone(), answer), &CancellationToken::new())
            .await;
        assert_eq!(
            (outcome.ok().flatten(), ledger.entries()),
            (told.map(Into::into), entries.iter().map(ToString::to_string).collect())
        );
    }
}

#[tokio::test]
async fn the_journal_gets_no_result_that_a_guardrail_withheld() {
    for (finding, recorded) in
        [(Finding::replace("[gone]"), "[gone]"), (Finding::trip(), "withheld")]
    {
        let ledger = Ledger::default();
        let (workflow, mut state) =
            with_ticket(ledger.pay().output_guardrail(Ledger::default().guardrail("g", finding)))
                .await;
        let _ = workflow
            .advance(
                &mut state,
                &Journal(ledger.clone(), Some(StartAnswer::Run)),
                &CancellationToken::new(),
            )
            .await;
        assert!(ledger.entries()[2].contains(recorded) && !ledger.entries()[2].contains("paid"));
    }
}

#[tokio::test]
async fn an_unknown_outcome_is_neither_guessed_nor_repeated() {
    let ledger = Ledger::default();
    let (workflow, mut state) = with_ticket(Tool::new("pay", "", async |_: Payment, _| {
        Err::<(), _>(OutcomeUnknown("timed out".into()).into())
    }))
    .await;
    let (host, cancel) =
        (Journal(ledger.clone(), Some(StartAnswer::Run)), CancellationToken::new());
    assert!(matches!(
        workflow.advance(&mut state, &host, &cancel).await,
        Err(RunError::OutcomeUnknown { .. })
    ));
    assert_eq!(ledger.entries().len(), 1);
    assert!(output(&workflow, state).await.contains("not known"));
}

#[tokio::test]
async fn cancelling_lets_a_running_tool_finish_and_starts_nothing_more() {
    let (ledger, cancel) = (Ledger::default(), CancellationToken::new());
    let canceller = cancel.clone();
    let (workflow, mut state) = with_ticket(
        Tool::new("pay", "", move |_: Payment, _| {
            canceller.cancel();
            async {
                tokio::task::yield_now().await;
                Ok("paid")
            }
        })
        .output_guardrail(Ledger::default().guardrail("g", Finding::allow())),
    )
    .await;
    let outcome = workflow
        .advance(&mut state, &Journal(ledger.clone(), Some(StartAnswer::Run)), &cancel)
        .await;
    assert!(matches!(outcome, Err(RunError::Cancelled)));
    assert_eq!(ledger.entries()[1], r#"finish t1 Ok("paid")"#);
    assert_eq!(output(&workflow, state).await, "paid");
}

fn replaying(output: Option<&str>, error: Option<&str>) -> Journal {
    Journal(
        Ledger::default(),
        Some(StartAnswer::Replay {
            output: output.map(Json::string),
            error: error.map(Json::string),
        }),
    )
}

#[tokio::test]
async fn a_call_that_has_run_is_replayed_whatever_its_guardrails_say_now() {
    let (_, state) = with_ticket(Ledger::default().pay()).await;
    let now_trips =
        Ledger::default().guardrail("g", Finding::trip()).on_trip(kessai_agents::OnTrip::Review);
    let workflow =
        workflow([agent("A", [pay(5)]).tool(gated(&Ledger::default()).input_guardrail(now_trips))]);
    for (host, told) in [
        (replaying(Some("paid"), None), "paid"),
        (replaying(None, Some("No.")), "The tool failed: No."),
    ] {
        assert_eq!(
            workflow
                .advance(&mut state.clone(), &host, &CancellationToken::new())
                .await
                .unwrap()
                .unwrap(),
            told
        );
    }
}

#[tokio::test]
async fn a_result_that_tripped_a_guardrail_trips_it_again_on_replay() {
    let (journal, cancel) = (Ledger::default(), CancellationToken::new());
    let (workflow, state) = with_ticket(
        Ledger::default()
            .pay()
            .output_guardrail(Ledger::default().guardrail("g", Finding::trip().info(7))),
    )
    .await;
    let first = workflow
        .advance(&mut state.clone(), &Journal(journal.clone(), Some(StartAnswer::Run)), &cancel)
        .await;
    let entry = journal.entries().remove(1);
    let recorded: String =
        serde_json::from_str(entry.trim_start_matches("finish t1 Ok(").trim_end_matches(')'))
            .unwrap();
    let second =
        workflow.advance(&mut state.clone(), &replaying(Some(&recorded), None), &cancel).await;
    assert!(
        matches!((first, second), (Err(RunError::Tripwire(first)), Err(RunError::Tripwire(second))) if first.0 == second.0)
    );
}
