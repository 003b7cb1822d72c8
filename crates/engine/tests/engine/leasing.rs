use std::time::Duration;

use kessai_engine::Conflict;
use kessai_model::{RunStatus, StateFormat};
use serde_json::json;
use tokio::task::JoinSet;

use crate::desk::*;

on_both_databases! {
    async fn a_lease_goes_only_to_an_equal_workflow_and_version(desk) {
        desk.approve(&desk.park(json!({ "version": "2" })).await.reviews[0]).await;
        for (wanted, leases) in [
            (json!({ "workflow": "support" }), 0),
            (json!({ "workflow": "support", "version": "1" }), 0),
            (json!({ "workflow": "sales", "version": "2" }), 0),
            (json!({ "workflow": "support", "version": "2" }), 1),
        ] {
            assert_eq!(desk.engine.take_leases(&desk.agent, request(wanted)).await.unwrap().len(), leases);
        }
    }

    async fn racing_workers_on_two_servers_never_share_a_run(desk) {
        for _ in 0..20 {
            desk.approve(&desk.park(json!({})).await.reviews[0]).await;
        }
        let servers = [desk.engine.clone(), desk.another_server().await];
        let mut workers = JoinSet::new();
        for n in 0..12 {
            let (server, agent) = (servers[n % 2].clone(), desk.agent.clone());
            let wanted = request(json!({ "workflow": "support", "max": 2 }));
            workers.spawn(async move { server.take_leases(&agent, wanted).await.unwrap() });
        }
        let mut runs: Vec<_> = workers.join_all().await.concat().into_iter().map(|lease| lease.run_id).collect();
        assert_eq!(runs.len(), 20);
        runs.sort();
        runs.dedup();
        assert_eq!(runs.len(), 20);
    }

    async fn waiters_are_woken_by_the_commit_itself(desk) {
        // No timer runs in this test, so only a wake-up can hand the worker its lease.
        let run = desk.park(json!({})).await;
        let work = async {
            let wanted = request(json!({ "workflow": "support", "wait": 60 }));
            let lease = desk.engine.take_leases(&desk.agent, wanted).await.unwrap().remove(0);
            desk.settle(&lease, json!({ "outcome": "completed", "output": "done" })).await.unwrap()
        };
        let wait = desk.engine.wait_for_run(&desk.agent, &run.id, Some(60.0), None);
        let (settled, awaited, _) = tokio::join!(biased; work, wait, desk.approve(&run.reviews[0]));
        assert_eq!(awaited.unwrap(), settled);
    }

    async fn a_decision_on_one_server_reaches_a_worker_on_another(desk) {
        let (run, other) = (desk.park(json!({})).await, desk.another_server().await);
        let work = async {
            let wanted = request(json!({ "workflow": "support", "wait": 60 }));
            let leases = other.take_leases(&desk.agent, wanted).await.unwrap();
            other.stop_waiting();
            leases
        };
        let (leases, ..) = tokio::join!(biased; work, other.keep_watch(), desk.approve(&run.reviews[0]));
        assert_eq!(leases[0].run_id, run.id);
    }

    async fn a_run_can_pause_again(desk) {
        let lease = desk.approved_lease().await;
        let body = json!({ "outcome": "paused", "state": sdk_state("typescript/guardrails_at_pause") });
        let run = desk.settle(&lease, body.clone()).await.unwrap();
        assert_eq!((run.status, run.pauses, run.reviews.len(), run.guardrails.len()), (RunStatus::Paused, 2, 2, 4));
        assert_eq!(json!(run.reviews[0].execution), json!({ "status": "not_run" }));
        assert_eq!(desk.engine.wait_for_run(&desk.agent, &run.id, Some(60.0), Some(1)).await.unwrap(), run);

        desk.approve(&run.reviews[1]).await;
        let second = desk.lease().await;
        assert_eq!((second.format, second.decisions.len()), (StateFormat::TypeScriptSdk, 1));
        assert_eq!(second.decisions[0].review_id, run.reviews[1].id);
        // The first worker's reply was lost, and it asks again only now.
        assert_eq!(desk.settle(&lease, body).await.unwrap().status, RunStatus::Running);
    }

    async fn a_settled_lease_can_only_repeat_its_settlement(desk) {
        let lease = desk.approved_lease().await;
        let done = json!({ "outcome": "completed", "output": null });
        let (run, entries) = (desk.settle(&lease, done.clone()).await.unwrap(), desk.audit().await.len());
        assert!(run.output.as_ref().unwrap().is_null());
        assert_eq!((desk.settle(&lease, done).await.unwrap(), desk.audit().await.len()), (run, entries));
        assert_eq!(conflict(desk.settle(&lease, json!({ "outcome": "released" })).await), Conflict::LeaseLost);
    }

    async fn a_bad_settlement_keeps_the_lease(desk) {
        let lease = desk.approved_lease().await;
        for (body, field) in [
            (json!({ "outcome": "paused", "state": "{}" }), "state"),
            (json!({ "outcome": "failed" }), "reason"),
            (json!({ "outcome": "blocked" }), "guardrails"),
            (json!({ "outcome": "released", "output": 1 }), "output"),
        ] {
            assert!(invalid(desk.settle(&lease, body).await).starts_with(field));
        }
        desk.heartbeat(&lease, json!({})).await.unwrap();
    }

    async fn heartbeats_keep_a_lease_and_silence_loses_it(desk) {
        let stale = desk.approved_lease().await;
        for _ in 0..3 {
            desk.pass(TTL / 2).await;
            desk.heartbeat(&stale, json!({})).await.unwrap();
        }
        desk.pass(TTL).await;
        let fresh = desk.lease().await;
        assert_eq!(fresh.run_id, stale.run_id);

        assert_eq!(conflict(desk.heartbeat(&stale, json!({})).await), Conflict::LeaseLost);
        assert_eq!(conflict(desk.start(&stale, ARGUMENTS, "n").await), Conflict::LeaseLost);
        assert_eq!(conflict(desk.finish(&stale, json!({ "output": 1 })).await), Conflict::LeaseLost);
        assert_eq!(conflict(desk.settle(&stale, json!({ "outcome": "completed" })).await), Conflict::LeaseLost);
    }

    async fn a_run_resumes_from_its_checkpoint_without_decisions(desk) {
        let lease = desk.approved_lease().await;
        desk.start(&lease, ARGUMENTS, "n").await.unwrap();
        assert_eq!(conflict(desk.heartbeat(&lease, json!({ "state": "mid-call" })).await), Conflict::ExecutionOpen);
        desk.finish(&lease, json!({ "output": "ok" })).await.unwrap();
        desk.heartbeat(&lease, json!({ "state": "after the call" })).await.unwrap();
        desk.pass(TTL).await;

        let next = desk.lease().await;
        assert_eq!((&*next.state.to_text(), next.decisions.len()), ("after the call", 0));
    }

    async fn a_checkpoint_of_an_sdks_run_must_be_a_safe_state_of_that_sdk(desk) {
        desk.approve(&desk.park_state("typescript/refund").await.reviews[0]).await;
        let lease = desk.lease().await;
        for state in [String::new(), sdk_state("typescript/edge/standing_approval"), sdk_state("python/refund")] {
            assert!(invalid(desk.heartbeat(&lease, json!({ "state": state })).await).starts_with("state"));
        }
        desk.heartbeat(&lease, json!({ "state": sdk_state("typescript/guardrails_all_completed") })).await.unwrap();
    }

    async fn a_token_revoked_while_it_waits_gets_no_state(desk) {
        let (run, operator) = (desk.park(json!({})).await, kessai_engine::Actor::operator());
        let wait = desk.engine.take_leases(&desk.agent, request(json!({ "workflow": "support", "wait": 60 })));
        let revoke_then_approve = async {
            let token = desk.engine.tokens(&operator, "default").await.unwrap().remove(0);
            desk.engine.revoke_token(&operator, &token.id).await.unwrap();
            desk.approve(&run.reviews[0]).await
        };
        let (leases, _) = tokio::join!(biased; wait, revoke_then_approve);
        assert!(matches!(leases, Err(kessai_engine::Error::Unauthenticated)));
        assert_eq!(desk.run(&run.id).await.status, RunStatus::Ready);
    }

    async fn a_run_that_keeps_being_released_backs_off_and_then_sticks(desk) {
        let release = json!({ "outcome": "released", "reason": "The model is down." });
        desk.settle(&desk.approved_lease().await, release.clone()).await.unwrap();
        desk.settle(&desk.lease().await, release.clone()).await.unwrap();
        assert_eq!(desk.sql("SELECT id FROM runs WHERE ready_at = updated_at + 1000").await.len(), 1);
        desk.pass(Duration::from_secs(1)).await;

        let run = desk.settle(&desk.lease().await, release).await.unwrap();
        assert_eq!(run.status, RunStatus::Stuck);
        assert!(run.reason.unwrap().ends_with("3 attempts. The model is down."));
        assert_eq!(desk.engine.retry_run(&desk.reviewer, &run.id).await.unwrap().status, RunStatus::Ready);
        assert_eq!(desk.lease().await.state.to_text(), "saved");
    }

    async fn an_ended_run_cannot_be_retried_or_cancelled(desk) {
        let lease = desk.approved_lease().await;
        desk.settle(&lease, json!({ "outcome": "completed" })).await.unwrap();
        let ended = Conflict::WrongStatus(RunStatus::Completed);
        assert_eq!(conflict(desk.engine.retry_run(&desk.agent, &lease.run_id).await), ended);
        assert_eq!(conflict(desk.engine.cancel_run(&desk.agent, &lease.run_id).await), ended);
    }
}
