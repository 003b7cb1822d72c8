use std::time::Duration;

use kessai_engine::{Actor, BuiltIn, BuiltInState, Error, Follower, Position};
use kessai_model::{Lease, Role, Run, RunStatus, Step, StepKind};
use serde_json::{Value, json};

use crate::desk::*;

async fn started(desk: &Desk) -> (Run, Lease) {
    let built_in = BuiltIn {
        project: "default".into(),
        workflow: "support".into(),
        version: "v1".into(),
        definition: "agents".into(),
    };
    desk.engine.offer_built_ins(vec![built_in]).await.unwrap();
    let run = desk.try_park(json!({ "input": "Hello." })).await.unwrap();
    let as_an_app = request(json!({ "workflow": "support", "version": "v1" }));
    assert!(desk.engine.take_leases(&desk.agent, as_an_app).await.unwrap().is_empty());
    (run, desk.engine.take_built_in_leases(5, Duration::ZERO).await.unwrap().remove(0))
}

async fn events(follower: &mut Follower, desk: &Desk) -> Value {
    json!(follower.next(&desk.reviewer).await.unwrap())
}

async fn workflows(desk: &Desk) -> Vec<(String, bool, i64)> {
    let listed = desk.engine.workflows(&desk.reviewer, None).await.unwrap();
    listed.into_iter().map(|info| (info.workflow, info.has_worker, info.ready_runs)).collect()
}

on_both_databases! {
    async fn a_built_in_run_begins_ready_and_carries_its_definition(desk) {
        let (run, lease) = started(desk).await;
        assert_eq!((run.status, run.version.as_deref(), run.built_in), (RunStatus::Ready, Some("v1"), true));
        let state: BuiltInState = serde_json::from_str(&lease.state.to_text()).unwrap();
        assert!(state.definition == "agents" && matches!(state.position, Position::Input(input) if input == "Hello."));

        for (body, field) in [
            (json!({ "input": "x", "workflow": "sales" }), "workflow"),
            (json!({ "input": "x", "version": "v0" }), "version"),
            (json!({ "input": " " }), "input"),
            (json!({ "input": "x", "state": "{}" }), "state"),
        ] {
            assert!(invalid(desk.try_park(body).await).starts_with(field));
        }
    }

    async fn no_token_can_touch_a_built_in_state(desk) {
        let (_, lease) = started(desk).await;
        assert!(matches!(desk.heartbeat(&lease, json!({ "state": "mine" })).await, Err(Error::NotFound(_))));
        invalid(desk.try_park(pause(json!({ "format": "built-in" }))).await);
        let own = desk.approved_lease().await;
        invalid(desk.settle(&own, pause(json!({ "outcome": "paused", "format": "built-in" }))).await);
    }

    async fn a_lead_starts_a_run_in_their_own_name(desk) {
        started(desk).await;
        let lead = person(&desk.engine, "lead@example.com", "default", Role::Lead).await;
        let start = async |actor, body| desk.engine.create_run(actor, None, request(body), None).await;
        let body = json!({ "workflow": "support", "input": "x" });
        assert_eq!(start(&lead, body.clone()).await.unwrap().requested_by.unwrap(), "lead@example.com");
        assert!(matches!(start(&desk.reviewer, body).await, Err(Error::Forbidden(_))));
        invalid(start(&lead, json!({ "workflow": "support", "input": "x", "requested_by": "another" })).await);
    }

    async fn a_follower_gets_each_step_once_and_then_the_end(desk) {
        let (run, lease) = started(desk).await;
        let said = |text: &str| Step { kind: StepKind::Agent, name: None, text: text.into(), depth: 0 };
        let (feed, mut follower) = (desk.engine.open_feed(&run.id, vec![said("One.")]), desk.engine.follow(run.id.clone()));
        feed.add_text("Tw");
        let first = events(&mut follower, desk).await;
        assert_eq!(json!([first[0]["step"]["text"], first[1]["delta"], first[2]["status"]]), json!(["One.", "Tw", "running"]));
        feed.add_text("o.");
        assert_eq!(events(&mut follower, desk).await, json!([{ "type": "text", "delta": "o." }]));

        let done = json!({ "outcome": "completed", "output": "Two.", "transcript": [said("One."), said("Two.")] });
        desk.engine.settle(&Actor::runtime(), &lease.id, request(done)).await.unwrap();
        drop(feed);
        let last = events(&mut follower, desk).await;
        assert_eq!(json!([last[0]["index"], last[1]["status"], last[1]["output"]]), json!([1, "completed", "Two."]));
        assert_eq!(events(&mut follower, desk).await, Value::Null);
    }

    async fn a_workflow_has_a_worker_while_one_asks_or_holds_a_lease(desk) {
        let listed = |has_worker, ready| vec![("support".to_owned(), has_worker, ready)];
        desk.approve(&desk.park(json!({})).await.reviews[0]).await;
        assert_eq!(workflows(desk).await, listed(false, 1));
        let lease = desk.lease().await;
        assert_eq!(workflows(desk).await, listed(true, 0));

        desk.settle(&lease, json!({ "outcome": "completed" })).await.unwrap();
        for _ in 0..2 {
            assert!(desk.leases().await.is_empty());
            assert_eq!(workflows(desk).await, listed(true, 0));
            desk.pass(Duration::from_secs(30)).await;
            assert_eq!(workflows(desk).await, listed(false, 0));
        }
    }
}
