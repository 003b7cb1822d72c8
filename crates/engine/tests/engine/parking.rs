use kessai_model::{ReviewStatus, RunQuery, RunStatus};
use serde_json::json;

use crate::desk::*;

on_both_databases! {
    async fn an_sdk_state_becomes_one_review_for_each_call_in_order(desk) {
        let run = desk.park_state("python/multi_interruption").await;
        let tools: Vec<_> = run.reviews.iter().map(|review| review.tool.as_str()).collect();
        assert_eq!(tools, ["issue_refund", "issue_refund", "send_email"]);
        assert_eq!(run.status, RunStatus::Paused);
        assert_eq!(run.reviews[0].status, ReviewStatus::Pending);
        assert_eq!(run.reviews[0].deadline, run.created_at + DAY);
        assert_eq!(desk.run(&run.id).await, run);
        assert!(!desk.engine.transcript(&desk.reviewer, &run.id, Some(1)).await.unwrap().is_empty());
    }

    async fn a_guardrail_result_belongs_to_a_call_only_if_the_client_says_so(desk) {
        let unlinked = desk.park_state("typescript/guardrails_at_pause").await;
        assert_eq!((unlinked.guardrails.len(), unlinked.reviews[0].guardrails.len()), (4, 0));

        let info = json!({ "limit": 30000, "amount": 48000, "over_limit": true });
        let result = json!({ "stage": "tool_input", "name": "refund_limit", "tripped": false, "output_info": info });
        let calls = json!([{ "index": 0, "before": { "refunded": 0 }, "guardrails": [result] }]);
        let state = sdk_state("typescript/guardrails_at_pause");
        let linked = desk.try_park(json!({ "state": state, "calls": calls })).await.unwrap();
        assert_eq!(linked.guardrails, unlinked.guardrails);
        assert_eq!(json!(linked.reviews[0].guardrails), json!([result]));
        assert_ne!(linked.reviews[0].digest, unlinked.reviews[0].digest);
    }

    async fn text_that_databases_dislike_is_kept_whole(desk) {
        let text = "nul\0 💥 '; DROP TABLE runs; --";
        let calls = json!([{ "tool": "note", "kind": "custom", "arguments": text, "description": text }]);
        let run = desk.park(json!({ "state": text, "metadata": { text: text }, "calls": calls })).await;
        desk.decide(&run.reviews[0], json!({ "verdict": "approve", "message": text })).await.unwrap();
        let lease = desk.lease().await;
        assert_eq!(lease.state.to_text(), text);
        assert_eq!((&*lease.decisions[0].arguments, lease.decisions[0].message.as_deref()), (text, Some(text)));
        assert_eq!(json!(lease.metadata), json!({ text: text }));
        let run = desk.settle(&lease, json!({ "outcome": "failed", "reason": text })).await.unwrap();
        assert_eq!(run.reason.unwrap(), text);
    }

    async fn a_repeated_request_parks_once(desk) {
        let park = async |state: &str| {
            let body = request(pause(json!({ "workflow": "support", "state": state })));
            desk.engine.create_run(&desk.agent, None, body, Some("key-1".into())).await
        };
        let (first, second) = tokio::join!(park("same"), park("same"));
        assert_eq!(first.unwrap(), second.unwrap());
        assert!(invalid(park("other").await).starts_with("Idempotency-Key"));
    }

    async fn a_tripwire_is_recorded_as_an_ended_run(desk) {
        let guardrails = json!([{ "stage": "input", "name": "homework", "tripped": true, "output_info": [1] }]);
        let run = desk.try_park(json!({ "outcome": "blocked", "guardrails": guardrails })).await.unwrap();
        assert_eq!((run.status, json!(run.guardrails)), (RunStatus::Blocked, guardrails));
        let ended = RunQuery { ended_after: Some(0), ..Default::default() };
        assert_eq!(desk.engine.runs(&desk.agent, &ended).await.unwrap().runs, [run]);
    }

    async fn bad_input_names_its_field_and_stores_nothing(desk) {
        let entries = desk.audit().await.len();
        let refund = sdk_state("typescript/refund");
        let call = json!({ "tool": "t", "arguments": "{}" });
        for (body, expected) in [
            (json!({}), "state: is required"),
            (json!({ "state": "{" }), "state: it is not a state"),
            (json!({ "state": sdk_state("python/guardrails_completed") }), "state: no call"),
            (json!({ "state": sdk_state("python/edge/standing_approval") }), "state: it carries a standing"),
            (json!({ "state": refund.replace("issue_refund", "a\\u0000") }), "state: interruption 0: tool"),
            (json!({ "state": refund, "format": "openai-agents-python" }), "format:"),
            (json!({ "state": refund, "calls": [{ "index": 1 }] }), "calls[0].index: must be below 1"),
            (json!({ "state": refund, "calls": [{ "index": 0 }, { "index": 0 }] }), "calls[1].index: is given twice"),
            (json!({ "state": refund, "calls": [call] }), "calls[0].tool: does not go with"),
            (json!({ "outcome": "blocked" }), "guardrails:"),
            (json!({ "outcome": "completed" }), "outcome:"),
            (pause(json!({ "workflow": "" })), "workflow: must not be empty"),
            (pause(json!({ "version": "a\0" })), "version: must not contain"),
            (pause(json!({ "metadata": "x".repeat(300_000) })), "metadata: is 300002 bytes"),
            (pause(json!({ "calls": [] })), "calls:"),
            (json!({ "outcome": "blocked", "guardrails": [{ "stage": "input", "tripped": false }] }), "guardrails:"),
            (pause(json!({ "calls": [{ "tool": "t", "arguments": "", "kind": "held_output" }] })), "calls[0].kind:"),
            (pause(json!({ "calls": vec![json!({ "tool": "t", "arguments": "{}", "call_id": "c" }); 2] })), "calls[1]: cannot"),
            (pause(json!({ "calls": vec![&call; 1001] })), "calls: holds 1001"),
            (pause(json!({ "calls": [call, { "tool": "t" }] })), "calls[1].arguments: is required"),
        ] {
            let error = invalid(desk.try_park(body).await);
            assert!(error.starts_with(expected), "{error}");
        }
        assert_eq!(desk.audit().await.len(), entries);
        assert!(desk.sql("SELECT id FROM runs").await.is_empty());
    }

    async fn a_pause_may_hold_a_thousand_calls(desk) {
        let calls: Vec<_> = (0..1000).map(|n| json!({ "tool": "t", "arguments": { "n": n } })).collect();
        let run = desk.park(json!({ "calls": calls })).await;
        assert_eq!(desk.run(&run.id).await.reviews[999].arguments, r#"{"n":999}"#);
    }
}
