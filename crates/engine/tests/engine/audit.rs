use kessai_engine::{AuditEntry, ChainVerifier, Error};
use kessai_model::RunStatus;
use serde_json::json;

use crate::desk::*;

fn first_bad(entries: &[AuditEntry]) -> Option<i64> {
    let mut chain = ChainVerifier::default();
    entries.iter().find_map(|entry| chain.push(entry).err()).map(|broken| broken.seq)
}

on_both_databases! {
    async fn every_step_of_a_run_is_recorded_with_its_actor(desk) {
        let earlier = desk.audit().await.len();
        let lease = desk.approved_lease().await;
        desk.start(&lease, ARGUMENTS, "n").await.unwrap();
        desk.finish(&lease, json!({ "output": "ok" })).await.unwrap();
        desk.settle(&lease, json!({ "outcome": "completed" })).await.unwrap();

        let entries = desk.audit().await.split_off(earlier);
        let told: Vec<_> = entries.iter().map(|entry| format!("{} {}", entry.actor, entry.action)).collect();
        assert_eq!(told, [
            "app run.paused",
            "app review.opened",
            "reviewer@example.com review.approved",
            "reviewer@example.com run.ready",
            "app run.running",
            "app execution.started",
            "app execution.succeeded",
            "app run.completed",
        ]);
    }

    async fn the_first_changed_or_missing_entry_is_named(desk) {
        desk.approved_lease().await;
        let changes: [fn(&mut Vec<AuditEntry>); 4] = [
            |entries| entries[3].actor = "someone else".into(),
            |entries| entries[3].detail = "{}".into(),
            |entries| drop(entries.remove(3)),
            |entries| entries.swap(3, 4),
        ];
        for change in changes {
            let mut entries = desk.audit().await;
            change(&mut entries);
            assert_eq!(first_bad(&entries), Some(4));
        }
    }

    async fn a_change_whose_entry_cannot_be_written_does_not_happen(desk) {
        let run = desk.park(json!({})).await;
        desk.sql("ALTER TABLE audit RENAME TO elsewhere").await;
        let refused = desk.decide(&run.reviews[0], json!({ "verdict": "approve" })).await;
        assert!(matches!(refused, Err(Error::Database(_))));
        desk.sql("ALTER TABLE elsewhere RENAME TO audit").await;

        assert_eq!(desk.run(&run.id).await, run);
        desk.approve(&run.reviews[0]).await;
        assert_eq!(desk.run(&run.id).await.status, RunStatus::Ready);
    }
}
