use kessai_model::{ReviewPage, RunId};
use serde_json::{Value, json};

use crate::desk::*;

async fn reviews(desk: &Desk, query: Value) -> ReviewPage {
    desk.engine.reviews(&desk.reviewer, &request(query)).await.unwrap()
}

async fn runs(desk: &Desk, query: Value) -> (Vec<RunId>, Option<String>) {
    let page = desk.engine.runs(&desk.agent, &request(query)).await.unwrap();
    (page.runs.into_iter().map(|run| run.id).collect(), page.next_cursor)
}

on_both_databases! {
    async fn reviews_are_paged_oldest_first(desk) {
        let mut parked = Vec::new();
        for _ in 0..5 {
            parked.extend(desk.park(json!({})).await.reviews);
        }
        desk.approve(&parked.remove(1)).await;
        let first = reviews(desk, json!({ "status": "pending", "limit": 2 })).await;
        let last = reviews(desk, json!({ "status": "pending", "limit": 2, "cursor": first.next_cursor })).await;
        assert_eq!(last.next_cursor, None);
        assert!(first.reviews.iter().chain(&last.reviews).map(|of| &of.id).eq(parked.iter().map(|of| &of.id)));
        assert_eq!(reviews(desk, json!({})).await.reviews.len(), 5);
        assert_eq!(desk.engine.count_pending(&desk.reviewer, "default", 3).await.unwrap(), 3);
    }

    async fn reviews_are_filtered_and_paged_by_deadline(desk) {
        let late = desk.park(json!({ "workflow": "sales" })).await.reviews.remove(0);
        desk.config.deadline = TTL;
        desk.engine = desk.another_server().await;
        let soon = desk.park_state("typescript/guardrails_reject_content").await.reviews.remove(0);
        let first = reviews(desk, json!({ "sort": "deadline", "limit": 1 })).await;
        for (query, expected) in [
            (json!({ "sort": "deadline", "limit": 1 }), &soon),
            (json!({ "sort": "deadline", "cursor": first.next_cursor }), &late),
            (json!({ "workflow": "sales" }), &late),
            (json!({ "tool": "issue_refund" }), &soon),
            (json!({ "flagged": true }), &soon),
            (json!({ "due_within": 3600 }), &soon),
        ] {
            assert!(reviews(desk, query.clone()).await.reviews.iter().map(|of| &of.id).eq([&expected.id]), "{query}");
        }
    }

    async fn search_finds_text_as_a_person_reads_it(desk) {
        let escaped = r#"{"subject":"\u8fd4\u91d1 50% ÉTÉ ΟΔΟΣΑ"}"#;
        desk.park(json!({ "calls": [{ "tool": "send_email", "arguments": escaped }] })).await;
        desk.park(json!({})).await;
        for (text, found) in [("返金", 1), ("été", 1), ("ΟΔΟΣ", 1), (" REFUND ", 1), ("%", 1), ("_", 1), ("!", 0), ("\0", 1), ("support", 2)] {
            assert_eq!(reviews(desk, json!({ "q": text })).await.reviews.len(), found, "{text}");
        }
    }

    async fn a_list_summarises_long_arguments_and_flags_tripped_guardrails(desk) {
        let tripped = json!([{ "stage": "tool_input", "name": "limit", "tripped": true }]);
        let long = json!({ "tool": "a", "arguments": { "body": "語".repeat(5000) }, "guardrails": tripped });
        desk.park(json!({ "calls": [long, { "tool": "b", "arguments": ARGUMENTS }] })).await;
        let [long, short] = reviews(desk, json!({})).await.reviews.try_into().unwrap();
        assert!(long.arguments.is_none() && long.summary.ends_with("語…") && long.flagged);
        assert_eq!((short.arguments.as_deref(), &*short.summary, short.flagged), (Some(ARGUMENTS), "A-1 · 100", false));
    }

    async fn runs_are_listed_newest_first_or_in_the_order_they_ended(desk) {
        let mut ids = Vec::new();
        for _ in 0..3 {
            ids.push(desk.park(json!({})).await.id);
        }
        let [a, b, c] = ids.try_into().unwrap();
        let (newest, cursor) = runs(desk, json!({ "limit": 2 })).await;
        assert_eq!(newest, [c.clone(), b.clone()]);
        assert_eq!(runs(desk, json!({ "cursor": cursor })).await, (vec![a.clone()], None));

        for id in [&c, &a] {
            desk.engine.cancel_run(&desk.agent, id).await.unwrap();
        }
        assert_eq!(runs(desk, json!({ "status": "paused" })).await.0, std::slice::from_ref(&b));
        assert_eq!(runs(desk, json!({ "ended_after": 0 })).await, (vec![c, a], Some("2".into())));
        assert_eq!(runs(desk, json!({ "ended_after": 2 })).await, (vec![], Some("2".into())));
        desk.engine.cancel_run(&desk.agent, &b).await.unwrap();
        assert_eq!(runs(desk, json!({ "ended_after": 2 })).await.0, [b]);
    }
}
