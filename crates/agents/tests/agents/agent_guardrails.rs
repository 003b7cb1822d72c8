use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use kessai_agents::models::{Model, ModelError, ModelRequest, OnText, Reply, Scripted};
use kessai_agents::{Agent, CallKind, Decision, Finding, Guardrail, OnTrip, Stage};
use serde_json::json;
use tokio::sync::Notify;

use crate::support::*;

/// A guardrail that answers only once the model has been called.
fn after(model_was_called: &Arc<Notify>, ledger: &Ledger, finding: Finding) -> Guardrail {
    let (called, ledger) = (model_was_called.clone(), ledger.clone());
    Guardrail::new("slow", move |_| {
        let (called, ledger, finding) = (called.clone(), ledger.clone(), finding.clone());
        async move {
            called.notified().await;
            tokio::task::yield_now().await;
            ledger.note("checked");
            Ok(finding)
        }
    })
}

#[tokio::test]
async fn input_guardrails_run_for_the_first_agent_only() {
    let ledger = Ledger::default();
    let first = agent("A", [Reply::call("transfer_to_b", "{}")]).handoff("B");
    let second = agent("B", []).input_guardrail(ledger.guardrail("second", Finding::trip()));
    workflow([first.input_guardrail(ledger.guardrail("first", Finding::allow())), second])
        .run("hello")
        .await
        .unwrap();
    assert_eq!(ledger.entries(), ["first: hello"]);
}

#[tokio::test]
async fn a_blocking_input_guardrail_that_trips_means_no_model_call_at_all() {
    let ledger = Ledger::default();
    let homework =
        ledger.guardrail("homework", Finding::trip().info(json!({ "subject": "algebra" })));
    let result = tripwire(
        workflow([Agent::new("A", ledger.model("x = 4")).input_guardrail(homework.blocking())])
            .run("2x = 8")
            .await,
    );
    assert_eq!(
        (result.stage, result.output_info.as_str()),
        (Stage::Input, r#"{"subject":"algebra"}"#)
    );
    assert_eq!(ledger.entries(), ["homework: 2x = 8"]);
}

#[tokio::test]
async fn a_parallel_input_guardrail_that_trips_cancels_the_model_call() {
    /// Never answers, and notes when its call is dropped.
    struct Slow(Arc<Notify>, Ledger);
    struct NoteOnDrop<'a>(&'a Ledger);

    impl Drop for NoteOnDrop<'_> {
        fn drop(&mut self) {
            self.0.note("cancelled");
        }
    }

    #[async_trait]
    impl Model for Slow {
        async fn respond(&self, _: ModelRequest<'_>, _: OnText<'_>) -> Result<Reply, ModelError> {
            let _note = NoteOnDrop(&self.1);
            self.0.notify_one();
            std::future::pending().await
        }
    }

    for on_trip in [OnTrip::Block, OnTrip::Review] {
        let (called, ledger) = (Arc::default(), Ledger::default());
        let guardrail = after(&called, &ledger, Finding::trip()).on_trip(on_trip.clone());
        let outcome =
            workflow([Agent::new("A", Slow(called, ledger.clone())).input_guardrail(guardrail)])
                .run("go")
                .await;
        assert_eq!(outcome.is_ok(), on_trip == OnTrip::Review);
        assert_eq!(ledger.entries(), ["checked", "cancelled"]);
    }
}

#[tokio::test]
async fn no_tool_starts_until_parallel_input_guardrails_have_passed() {
    for (finding, expected) in
        [(Finding::allow(), vec!["checked", "pay 5"]), (Finding::trip(), vec!["checked"])]
    {
        let (called, ledger) = (Arc::<Notify>::default(), Ledger::default());
        let guardrail = after(&called, &ledger, finding);
        let model = Scripted::new(move |request| {
            called.notify_one();
            request.last_result().map_or(pay(5), Reply::say)
        });
        let _ = workflow([Agent::new("A", model).tool(ledger.pay()).input_guardrail(guardrail)])
            .run("go")
            .await;
        assert_eq!(ledger.entries(), expected);
    }
}

#[tokio::test]
async fn only_a_blocking_guardrail_can_mask_the_input() {
    let ledger = Ledger::default();
    let masking =
        |guardrail| workflow([Agent::new("A", ledger.model("ok")).input_guardrail(guardrail)]);
    let mask = ledger.guardrail("mask", Finding::replace("[masked]"));
    let result = masking(mask.clone().blocking()).run("secret").await.unwrap();
    assert_eq!(ledger.entries(), ["mask: secret", "model: [masked]"]);
    assert!(!result.state.to_json().contains("secret"));
    tripwire(masking(mask).run("secret").await);
}

#[tokio::test]
async fn output_guardrails_run_only_on_the_final_output_of_the_last_agent() {
    let ledger = Ledger::default();
    let first = agent("A", [Reply::call("transfer_to_b", "{}")]).handoff("B");
    let remark = Reply { text: "One moment.".into(), ..pay(5) };
    let last = agent("B", [remark])
        .tool(ledger.pay())
        .output_guardrail(ledger.guardrail("last", Finding::allow()));
    let result = output(
        &workflow([first.output_guardrail(ledger.guardrail("first", Finding::trip())), last]),
        "go",
    )
    .await;
    assert_eq!(result, "paid 5");
    assert_eq!(ledger.entries(), ["pay 5", "last: paid 5"]);
}

#[tokio::test]
async fn output_guardrails_pass_redact_or_trip() {
    let ledger = Ledger::default();
    let guarded = |finding| {
        let agent =
            agent("A", [Reply::say("secret")]).output_guardrail(ledger.guardrail("first", finding));
        workflow([agent.output_guardrail(ledger.guardrail("second", Finding::allow()))])
    };
    assert_eq!(output(&guarded(Finding::replace("[gone]")), "go").await, "[gone]");
    assert_eq!(ledger.entries(), ["first: secret", "second: [gone]"]);
    assert_eq!(output(&guarded(Finding::allow()), "go").await, "secret");
    assert_eq!(tripwire(guarded(Finding::trip()).run("go").await).stage, Stage::Output);
}

#[tokio::test]
async fn a_guardrail_that_errors_panics_or_times_out_counts_as_tripped() {
    for (guardrail, error) in [
        (Guardrail::new("g", async |_| Err("broken".into())), "broken"),
        (Guardrail::new("g", async |_| std::panic::resume_unwind(Box::new(()))), "panicked"),
        (
            Guardrail::new("g", |_| std::future::pending()).timeout(Duration::from_millis(1)),
            "no answer",
        ),
        (Guardrail::typed("g", async |_: Payment, _| Ok(Finding::allow())), "wrong shape"),
    ] {
        let result =
            tripwire(workflow([agent("A", []).input_guardrail(guardrail)]).run("go").await);
        assert!(result.tripped && result.output_info.as_str().contains(error), "{error}");
    }
}

#[tokio::test]
async fn a_held_input_becomes_a_review_and_approval_releases_exactly_that() {
    let ledger = Ledger::default();
    let unsure =
        ledger.guardrail("unsure", Finding::trip().info("odd")).on_trip(OnTrip::Review).blocking();
    let workflow = workflow([Agent::new("A", ledger.model("ok")).input_guardrail(unsure)]);
    let paused = workflow.run("odd input").await.unwrap();
    let held = &paused.interruptions[0].call;
    assert_eq!(
        (held.kind, &*held.arguments, held.guardrails[0].output_info.as_str()),
        (CallKind::HeldInput, "odd input", "\"odd\"")
    );

    assert_eq!(tripwire(workflow.run(rejected(&paused, "No.")).await).name.unwrap(), "unsure");
    assert_eq!(output(&workflow, approved(&paused)).await, "ok");
    assert_eq!(ledger.entries(), ["unsure: odd input", "model: odd input"]);
}

#[tokio::test]
async fn a_held_output_becomes_a_review_and_approval_releases_exactly_that() {
    let ledger = Ledger::default();
    let unsure = ledger.guardrail("unsure", Finding::trip()).on_trip(OnTrip::Review);
    let workflow =
        workflow([Agent::new("A", ledger.model("a bold promise")).output_guardrail(unsure)]);
    let paused = workflow.run("go").await.unwrap();
    assert_eq!(paused.interruptions[0].call.kind, CallKind::HeldOutput);

    assert_eq!(output(&workflow, approved(&paused)).await, "a bold promise");
    tripwire(workflow.run(rejected(&paused, "No.")).await);
    let (mut state, edit) = (restored(&paused), Some("a modest promise".into()));
    state
        .decide(
            &paused.interruptions[0],
            Decision { is_approved: true, edit, ..Default::default() },
        )
        .unwrap();
    assert_eq!(output(&workflow, state).await, "a modest promise");
    assert_eq!(ledger.entries(), ["model: go", "unsure: a bold promise"]);
}

#[tokio::test]
async fn a_guardrail_that_blocks_overrules_one_that_asks() {
    let ledger = Ledger::default();
    let asks = ledger.guardrail("asks", Finding::trip()).on_trip(OnTrip::Review);
    let guarded = agent("A", [])
        .input_guardrail(asks)
        .input_guardrail(ledger.guardrail("blocks", Finding::trip()));
    assert_eq!(tripwire(workflow([guarded]).run("go").await).name.unwrap(), "blocks");
}
