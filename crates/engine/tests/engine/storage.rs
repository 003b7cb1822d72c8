use kessai_engine::{Config, Engine};
use kessai_model::RunStatus;
use serde_json::json;
use tokio::task::JoinSet;

use crate::desk::*;

on_both_databases! {
    async fn a_state_is_encrypted_and_comes_back_whole_after_a_restart(desk) {
        // Random text does not compress, so only encryption can hide it.
        let secret = "k7Qz9XbW2mRf4TyH8vNc3LpJ6sDg";
        let run = desk.park(json!({ "state": secret })).await;
        let stored = desk.sql("SELECT state FROM pauses").await.remove(0);
        assert!(!stored.windows(8).any(|window| secret.as_bytes().starts_with(window)));

        desk.engine = desk.another_server().await;
        desk.approve(&run.reviews[0]).await;
        assert_eq!(desk.lease().await.state.to_text(), secret);
    }

    async fn a_missing_or_wrong_key_is_refused_and_never_replaced(desk) {
        desk.engine.unlock().await.unwrap();
        let key = desk.config.data.join("state.key");
        #[cfg(unix)]
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&key.metadata().unwrap()) & 0o777, 0o600);

        std::fs::remove_file(&key).unwrap();
        assert!(desk.another_server().await.unlock().await.unwrap_err().to_string().contains("is missing"));
        assert!(!key.exists());
        std::fs::write(&key, "ab".repeat(32)).unwrap();
        assert!(desk.another_server().await.unlock().await.unwrap_err().to_string().contains("another database"));
    }

    async fn a_state_moved_to_another_run_sticks_that_run_alone(desk) {
        let (good, bad) = (desk.park(json!({})).await, desk.park(json!({})).await);
        desk.sql(&format!("UPDATE pauses SET state = (SELECT state FROM pauses WHERE run_id = '{}')", good.id)).await;
        desk.approve(&bad.reviews[0]).await;
        desk.approve(&good.reviews[0]).await;
        assert_eq!(desk.lease().await.run_id, good.id);
        assert_eq!(desk.run(&bad.id).await.status, RunStatus::Stuck);
    }

    async fn a_database_from_a_newer_version_is_refused(desk) {
        desk.sql("UPDATE _sqlx_migrations SET version = version + 1000").await;
        let error = Engine::open(Config::clone(&desk.config)).await.err().unwrap();
        assert!(error.to_string().contains("newer Kessai"));
    }

    async fn requests_dropped_midway_leave_whole_runs_or_none(desk) {
        desk.engine.unlock().await.unwrap();
        let mut requests = JoinSet::new();
        for polls in 0..200 {
            let (engine, agent) = (desk.engine.clone(), desk.agent.clone());
            requests.spawn(async move {
                let mut park = Box::pin(engine.create_run(&agent, None, request(pause(json!({ "workflow": "support" }))), None));
                let mut left: usize = polls % 9;
                // Gives up after being woken a set number of times, so at each await in turn.
                std::future::poll_fn(|context| match left.checked_sub(1) {
                    None => std::task::Poll::Ready(None),
                    Some(fewer) => {
                        left = fewer;
                        park.as_mut().poll(context).map(|run| Some(run.unwrap().id))
                    }
                })
                .await
            });
        }
        let acknowledged = requests.join_all().await.into_iter().flatten();
        desk.park(json!({})).await;

        let runs = desk.sql("SELECT id FROM runs ORDER BY id").await;
        assert!(acknowledged.into_iter().all(|id| runs.contains(&id.to_string().into_bytes())));
        assert!(runs.len() < 200);
        assert_eq!(desk.sql("SELECT run_id FROM pauses ORDER BY run_id").await, runs);
        assert_eq!(desk.sql("SELECT run_id FROM reviews ORDER BY run_id").await, runs);
        assert_eq!(desk.sql("SELECT subject FROM audit WHERE action = 'run.paused' ORDER BY subject").await, runs);
    }
}
