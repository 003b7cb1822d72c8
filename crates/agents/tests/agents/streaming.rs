use kessai_agents::guardrails::{OnMatch, Sensitive, mask};
use kessai_agents::models::Reply;
use kessai_agents::{Event, Finding, Guardrail, OnTrip, Tool};
use serde_json::json;

use crate::support::*;

fn text(events: &[Event]) -> Vec<&str> {
    events
        .iter()
        .filter_map(
            |event| if let Event::Text(delta) = event { Some(delta.as_str()) } else { None },
        )
        .collect()
}

#[tokio::test]
async fn streaming_uses_the_same_state_and_the_same_approvals() {
    let workflow =
        workflow([agent("A", [pay(5)]).tool(Ledger::default().pay().needs_approval(true))]);
    let (before, paused) = streamed(&workflow, "go").await;
    let paused = paused.unwrap();
    assert_eq!(paused.state.to_json(), workflow.run("go").await.unwrap().state.to_json());

    let (after, done) = streamed(&workflow, approved(&paused)).await;
    assert_eq!(text(&after), ["paid ", "5"]);
    let steps = before
        .iter()
        .chain(&after)
        .filter_map(|event| if let Event::Step(step) = event { Some(step) } else { None });
    assert!(steps.eq(done.unwrap().state.transcript()));
}

#[tokio::test]
async fn nothing_that_output_guardrails_would_withhold_is_streamed_out_first() {
    let ledger = Ledger::default();
    for guardrail in [
        ledger.guardrail("g", Finding::trip()),
        ledger.guardrail("g", Finding::replace("[gone]")),
        ledger.guardrail("g", Finding::trip()).on_trip(OnTrip::Review),
    ] {
        let talker =
            agent("A", [Reply { text: "the secret".into(), ..pay(1) }, Reply::say("the secret")])
                .tool(ledger.pay());
        let (events, _) =
            streamed(&workflow([talker.output_guardrail(guardrail.clone())]), "go").await;
        assert!(!format!("{events:?}").contains("secret"));

        // Nor a nested agent's answer, which is a tool's result.
        let top = agent("Top", [Reply::call("ask", json!({ "input": "go" }))]);
        let top = top.tool(Tool::agent("ask", "", "Inner").output_guardrail(guardrail));
        let (events, _) = streamed(
            &workflow([
                top,
                agent(
                    "Inner",
                    [Reply { text: "the secret".into(), ..pay(1) }, Reply::say("the secret")],
                ),
            ]),
            "go",
        )
        .await;
        assert!(!format!("{events:?}").contains("secret"));
    }
}

#[tokio::test]
async fn text_is_not_streamed_while_input_guardrails_are_undecided() {
    let slow = Guardrail::new("slow", async |_| {
        tokio::task::yield_now().await;
        Ok(Finding::trip())
    });
    let ledger = Ledger::default();
    let eager = kessai_agents::Agent::new("A", ledger.model("the answer")).input_guardrail(slow);
    let (events, outcome) = streamed(&workflow([eager]), "go").await;
    tripwire(outcome);
    assert_eq!(ledger.entries(), ["model: go"]);
    assert!(!format!("{events:?}").contains("answer"));
}

#[tokio::test]
async fn an_input_that_trips_is_still_told_with_its_masks() {
    let blocks = Ledger::default().guardrail("topic", Finding::trip()).blocking();
    let masks = mask("mask", &Sensitive::ALL, OnMatch::Redact);
    let (events, _) = streamed(
        &workflow([agent("A", []).input_guardrail(blocks).input_guardrail(masks)]),
        "I am a@example.com",
    )
    .await;
    assert!(
        matches!(events.last(), Some(Event::Step(step)) if step.text == "I am [e-mail address]")
    );
}
