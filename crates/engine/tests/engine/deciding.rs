use kessai_engine::{Conflict, Error};
use kessai_model::{ActorKind, ReviewStatus, Role, RunStatus, Verdict};
use serde_json::json;
use tokio::task::JoinSet;

use crate::desk::*;

on_both_databases! {
    async fn a_run_is_ready_once_every_review_is_settled(desk) {
        let run = desk.park_state("typescript/multi_interruption").await;
        desk.approve(&run.reviews[2]).await;
        desk.decide(&run.reviews[0], json!({ "verdict": "reject", "message": "Too much." })).await.unwrap();
        assert!(desk.leases().await.is_empty());

        let last = desk.approve(&run.reviews[1]).await;
        assert_eq!(last.decision.unwrap().by.name, "reviewer@example.com");
        let lease = desk.lease().await;
        let verdicts: Vec<_> = lease.decisions.iter().map(|of| (of.verdict, of.message.as_deref())).collect();
        assert_eq!(verdicts, [(Verdict::Reject, Some("Too much.")), (Verdict::Approve, None), (Verdict::Approve, None)]);
        assert_eq!(lease.state.to_text(), sdk_state("typescript/multi_interruption"));
    }

    async fn of_32_conflicting_decisions_on_two_servers_exactly_one_wins(desk) {
        let review = desk.park(json!({})).await.reviews.remove(0);
        let servers = [desk.engine.clone(), desk.another_server().await];
        let mut racers = JoinSet::new();
        for n in 0..32 {
            let verdict = ["approve", "reject"][n / 2 % 2];
            let body = request(json!({ "verdict": verdict, "digest": review.digest, "message": n.to_string() }));
            let (server, reviewer, id) = (servers[n % 2].clone(), desk.reviewer.clone(), review.id.clone());
            racers.spawn(async move { server.decide(&reviewer, &id, body).await });
        }
        let (mut won, lost): (Vec<_>, Vec<_>) = racers.join_all().await.into_iter().partition(Result::is_ok);
        assert_eq!(won.len(), 1);
        let winner = won.remove(0).unwrap();
        assert!(lost.into_iter().all(|loser| conflict(loser) == Conflict::AlreadySettled(winner.status)));
        assert_eq!(desk.run(&review.run_id).await.reviews, [winner]);
        assert_eq!(desk.audit().await.iter().filter(|entry| entry.actor == "reviewer@example.com").count(), 2);
    }

    async fn only_the_same_person_can_repeat_a_decision(desk) {
        let review = desk.park(json!({})).await.reviews.remove(0);
        let (first, entries) = (desk.approve(&review).await, desk.audit().await.len());
        assert_eq!(desk.approve(&review).await, first);
        assert_eq!(desk.audit().await.len(), entries);

        desk.reviewer = person(&desk.engine, "other@example.com", "default", Role::Lead).await;
        let again = desk.decide(&review, json!({ "verdict": "approve" })).await;
        assert_eq!(conflict(again), Conflict::AlreadySettled(ReviewStatus::Approved));
    }

    async fn a_decision_must_quote_the_digest_of_what_was_seen(desk) {
        let review = desk.park(json!({})).await.reviews.remove(0);
        let other = desk.park_state("python/refund").await.reviews.remove(0);
        let stale = desk.decide(&review, json!({ "verdict": "approve", "digest": other.digest })).await;
        assert_eq!(conflict(stale), Conflict::StaleDigest);
    }

    async fn a_missed_deadline_rejects(desk) {
        let run = desk.park(json!({})).await;
        desk.pass(DAY - TTL).await;
        assert_eq!(desk.run(&run.id).await.status, RunStatus::Paused);
        desk.pass(TTL).await;

        let review = desk.run(&run.id).await.reviews.remove(0);
        assert_eq!((review.status, review.decision.unwrap().by.kind), (ReviewStatus::Expired, ActorKind::Deadline));
        let decision = desk.lease().await.decisions.remove(0);
        assert_eq!(decision.verdict, Verdict::Reject);
        assert!(decision.message.unwrap().contains("deadline"));
    }

    async fn a_late_approval_loses_even_before_the_timer_has_run(desk) {
        let run = desk.park(json!({})).await;
        desk.config.clock.advance(DAY);
        let late = desk.decide(&run.reviews[0], json!({ "verdict": "approve" })).await;
        assert_eq!(conflict(late), Conflict::AlreadySettled(ReviewStatus::Expired));
        assert_eq!(desk.run(&run.id).await.status, RunStatus::Ready);
    }

    async fn nobody_approves_their_own_request(desk) {
        let review = desk.park(json!({ "requested_by": " Reviewer@Example.com" })).await.reviews.remove(0);
        assert!(matches!(desk.decide(&review, json!({ "verdict": "approve" })).await, Err(Error::Forbidden(_))));
        desk.decide(&review, json!({ "verdict": "reject" })).await.unwrap();
    }

    async fn arguments_that_the_tool_would_not_get_as_shown_cannot_be_approved(desk) {
        let repeated = json!({ "calls": [{ "tool": "pay", "arguments": r#"{"to":"a","to":"b"}"# }] });
        for (run, cause) in [
            (desk.park_state("typescript/invalid_arguments").await, "not valid JSON"),
            (desk.park_state("typescript/big_integer").await, "rounds 12345678901234567891"),
            (desk.park(repeated).await, "appears twice"),
        ] {
            let review = &run.reviews[0];
            assert!(invalid(desk.decide(review, json!({ "verdict": "approve" })).await).contains(cause));
            let as_an_edit = json!({ "verdict": "approve", "arguments": review.arguments });
            assert!(invalid(desk.decide(review, as_an_edit).await).contains(cause));
            desk.decide(review, json!({ "verdict": "reject" })).await.unwrap();
        }
        // Python's integers are exact.
        desk.approve(&desk.park_state("python/big_integer").await.reviews[0]).await;
    }

    async fn an_edit_reaches_the_worker_and_the_original_is_kept(desk) {
        let review = desk.park_state("python/nested_as_tool").await.reviews.remove(0);
        let edit = r#"{"order_id":"ORD-20417","amount_cents":900,"reason":"Lid only"}"#;
        let body = json!({ "verdict": "approve", "arguments": edit });
        let edited = desk.decide(&review, body.clone()).await.unwrap();
        assert_eq!((&edited.arguments, edited.approved_arguments()), (&review.arguments, edit));
        assert_eq!(desk.decide(&review, body).await.unwrap(), edited);

        let lease = desk.lease().await;
        assert_eq!(kessai_runstate::read(&lease.state.to_text()).unwrap().calls[0].arguments, edit);
        assert_eq!((&*lease.decisions[0].arguments, lease.decisions[0].edited), (edit, true));
        assert_eq!(json!(desk.start(&lease, &review.arguments, "a").await.unwrap())["action"], "refuse");
        assert_eq!(json!(desk.start(&lease, edit, "b").await.unwrap())["action"], "run");
    }

    async fn an_edit_must_fit_its_tool(desk) {
        for (state, arguments, cause) in [
            ("python/refund", json!({ "order_id": "A", "amount_cents": "9", "reason": "" }), "at /amount_cents"),
            ("typescript/refund", json!("{"), "not valid JSON"),
            ("typescript/shell", json!({ "commands": "ls" }), "at /commands"),
            ("typescript/apply_patch", json!({ "type": "create_file", "path": "a" }), "diff"),
            ("typescript/computer", json!([{ "type": "click", "x": 5, "y": 5 }]), "button"),
            ("typescript/shell", json!({ "commands": ["ls"], "timeout_ms": 5 }), "timeout_ms"),
            ("typescript/apply_patch", json!({ "type": "delete_file", "path": "a", "diff": null }), "diff"),
            ("python/hosted_mcp", json!({}), "cannot be edited"),
        ] {
            let review = desk.park_state(state).await.reviews.remove(0);
            let error = invalid(desk.decide(&review, json!({ "verdict": "approve", "arguments": arguments })).await);
            assert!(error.contains(cause), "{state}: {error}");
        }
        assert!(desk.leases().await.is_empty());
    }

    async fn an_edit_cannot_make_two_calls_the_same(desk) {
        let call = |cents: u8| json!({ "tool": "pay", "call_id": "c1", "arguments": { "cents": cents } });
        let reviews = desk.park(json!({ "calls": [call(1), call(2)] })).await.reviews;
        let edit = async |index: usize, cents: u8| {
            desk.decide(&reviews[index], json!({ "verdict": "approve", "arguments": { "cents": cents } })).await
        };
        assert!(invalid(edit(0, 2).await).contains("the same as another"));
        edit(0, 7).await.unwrap();
        invalid(edit(1, 7).await);
    }

    async fn the_last_approved_call_is_of_the_same_tool_and_workflow(desk) {
        let last = async |like| desk.engine.last_approved(&desk.reviewer, like).await.unwrap();
        let pending = desk.park(json!({})).await.reviews.remove(0);
        desk.approve(&desk.park(json!({ "workflow": "sales" })).await.reviews[0]).await;
        desk.approve(&desk.park_state("python/refund").await.reviews[0]).await;
        assert_eq!(last(&pending).await, None);

        let first = desk.approve(&desk.park(json!({})).await.reviews[0]).await;
        let second = desk.approve(&desk.park(json!({})).await.reviews[0]).await;
        assert_eq!((last(&pending).await, last(&second).await), (Some(second.clone()), Some(first)));
    }

    async fn cancelling_a_run_cancels_what_is_pending(desk) {
        let run = desk.park_state("typescript/multi_interruption").await;
        desk.approve(&run.reviews[0]).await;
        let cancelled = desk.engine.cancel_run(&desk.agent, &run.id).await.unwrap();
        assert_eq!(json!(cancelled.reviews[0].execution), json!({ "status": "not_run" }));
        let late = desk.decide(&run.reviews[1], json!({ "verdict": "approve" })).await;
        assert_eq!(conflict(late), Conflict::AlreadySettled(ReviewStatus::Cancelled));
        assert_eq!(desk.engine.cancel_run(&desk.agent, &run.id).await.unwrap(), cancelled);
    }
}
