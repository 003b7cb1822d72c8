use kessai_engine::{Conflict, Error};
use kessai_model::{ExecutionStatus, Lease, RunStatus, StartAnswer};
use serde_json::{Value, json};
use tokio::task::JoinSet;

use crate::desk::*;

async fn action(desk: &Desk, lease: &Lease, arguments: &str, nonce: &str) -> Value {
    json!(desk.start(lease, arguments, nonce).await.unwrap())["action"].take()
}

async fn execution(desk: &Desk, lease: &Lease) -> ExecutionStatus {
    desk.run(&lease.run_id).await.reviews.remove(0).execution.unwrap().status
}

/// A lease that has lapsed while its call was running.
async fn lost_mid_call(desk: &Desk) -> Lease {
    let lease = desk.approved_lease().await;
    assert_eq!(action(desk, &lease, ARGUMENTS, "n").await, "run");
    desk.pass(TTL).await;
    lease
}

on_both_databases! {
    async fn of_many_starts_one_nonce_is_told_to_run(desk) {
        let lease = desk.approved_lease().await;
        let mut starts = JoinSet::new();
        for nonce in (0..16).map(|n| n.to_string()) {
            let (engine, agent, lease) = (desk.engine.clone(), desk.agent.clone(), lease.clone());
            let body = request(json!({ "arguments": ARGUMENTS, "nonce": nonce }));
            starts.spawn(async move {
                let answer = engine.start_call(&agent, &lease.id, &lease.decisions[0].review_id, body).await;
                (answer.unwrap() == StartAnswer::Run).then_some(nonce)
            });
        }
        let [nonce]: [String; 1] = starts.join_all().await.into_iter().flatten().collect::<Vec<_>>().try_into().unwrap();
        // Its reply was lost.
        assert_eq!(action(desk, &lease, ARGUMENTS, &nonce).await, "run");
    }

    async fn other_arguments_are_refused(desk) {
        let lease = desk.approved_lease().await;
        assert_eq!(action(desk, &lease, r#"{"order":"A-1","amount":1000}"#, "a").await, "refuse");
        assert_eq!(execution(desk, &lease).await, ExecutionStatus::Refused);
        assert!(desk.finish(&lease, json!({ "output": 1 })).await.is_err());
        assert_eq!(action(desk, &lease, r#"{ "amount": 100, "order": "A-1" }"#, "b").await, "run");
        assert_eq!(action(desk, &lease, "{}", "b").await, "refuse");
        assert_eq!(execution(desk, &lease).await, ExecutionStatus::Started);
    }

    async fn a_call_that_was_changed_in_the_database_is_refused(desk) {
        let lease = desk.approved_lease().await;
        desk.sql("UPDATE reviews SET tool = 'delete_everything'").await;
        assert_eq!(action(desk, &lease, ARGUMENTS, "n").await, "refuse");
    }

    async fn a_rejected_call_never_starts(desk) {
        desk.decide(&desk.park(json!({})).await.reviews[0], json!({ "verdict": "reject" })).await.unwrap();
        let lease = desk.lease().await;
        assert_eq!(action(desk, &lease, ARGUMENTS, "n").await, "refuse");
        assert_eq!(desk.run(&lease.run_id).await.reviews[0].execution, None);
    }

    async fn a_lease_cannot_start_another_runs_call(desk) {
        let (mut lease, other) = (desk.approved_lease().await, desk.approved_lease().await);
        lease.decisions = other.decisions;
        assert!(matches!(desk.start(&lease, ARGUMENTS, "n").await, Err(Error::NotFound(_))));
    }

    async fn a_finished_call_is_replayed_to_the_next_worker(desk) {
        for (result, status) in [
            (json!({ "output": null }), ExecutionStatus::Succeeded),
            (json!({ "error": { "code": 402 } }), ExecutionStatus::Failed),
        ] {
            let lease = desk.approved_lease().await;
            desk.start(&lease, ARGUMENTS, "n").await.unwrap();
            assert!(invalid(desk.finish(&lease, json!({})).await).starts_with("output"));
            let finished = desk.finish(&lease, result.clone()).await.unwrap();
            assert_eq!(finished.status, status);
            assert_eq!(desk.finish(&lease, result.clone()).await.unwrap(), finished);
            conflict(desk.finish(&lease, json!({ "output": "different" })).await);
            desk.pass(TTL).await;

            let next = desk.lease().await;
            let mut replay = json!(desk.start(&next, ARGUMENTS, "n").await.unwrap());
            assert_eq!(replay.as_object_mut().unwrap().remove("action").unwrap(), "replay");
            assert_eq!(replay, result);
            desk.settle(&next, json!({ "outcome": "completed" })).await.unwrap();
        }
    }

    async fn a_worker_lost_mid_call_leaves_the_outcome_to_a_person(desk) {
        let lease = lost_mid_call(desk).await;
        assert_eq!(desk.run(&lease.run_id).await.status, RunStatus::Stuck);
        assert_eq!(execution(desk, &lease).await, ExecutionStatus::Unknown);
        conflict(desk.engine.retry_run(&desk.reviewer, &lease.run_id).await);
        assert!(desk.leases().await.is_empty());

        let (review, result) = (&lease.decisions[0].review_id, json!({ "output": "It went through." }));
        let by_agent = desk.engine.resolve(&desk.agent, review, request(result.clone())).await;
        assert!(matches!(by_agent, Err(Error::Forbidden(_))));
        let resolved = desk.engine.resolve(&desk.reviewer, review, request(result.clone())).await.unwrap();
        assert_eq!(resolved.execution.unwrap().resolved_by.unwrap(), "reviewer@example.com");
        conflict(desk.finish(&lease, result).await);
        assert_eq!(action(desk, &desk.lease().await, ARGUMENTS, "n").await, "replay");
    }

    async fn a_late_finish_is_accepted_and_frees_the_run(desk) {
        let lease = lost_mid_call(desk).await;
        desk.finish(&lease, json!({ "output": "late" })).await.unwrap();
        conflict(desk.engine.resolve(&desk.reviewer, &lease.decisions[0].review_id, request(json!({ "error": 1 }))).await);
        assert_eq!(action(desk, &desk.lease().await, ARGUMENTS, "n").await, "replay");
    }

    async fn settling_with_a_call_open_makes_the_run_stuck(desk) {
        for outcome in ["completed", "released"] {
            let lease = desk.approved_lease().await;
            desk.start(&lease, ARGUMENTS, "n").await.unwrap();
            let run = desk.settle(&lease, json!({ "outcome": outcome })).await.unwrap();
            assert_eq!((run.status, execution(desk, &lease).await), (RunStatus::Stuck, ExecutionStatus::Unknown));
        }
    }

    async fn cancelling_mid_call_fences_the_worker_but_hears_its_result(desk) {
        let lease = desk.approved_lease().await;
        desk.start(&lease, ARGUMENTS, "n").await.unwrap();
        desk.engine.cancel_run(&desk.reviewer, &lease.run_id).await.unwrap();
        assert_eq!(execution(desk, &lease).await, ExecutionStatus::Unknown);
        assert_eq!(conflict(desk.heartbeat(&lease, json!({})).await), Conflict::LeaseLost);
        desk.finish(&lease, json!({ "output": "done" })).await.unwrap();
        assert_eq!(desk.run(&lease.run_id).await.status, RunStatus::Cancelled);
    }
}
