use kessai_engine::{Actor, UNDO_WINDOW};
use kessai_model::{Review, ReviewStatus, Role, Verdict};
use serde_json::json;

use crate::desk::*;

const EMAIL: &str = "reviewer@example.com";

async fn stage(desk: &Desk, review: &Review) -> bool {
    let approval = request(json!({ "verdict": "approve", "digest": review.digest }));
    desk.engine.stage(&desk.reviewer, &review.id, approval).await.unwrap()
}

async fn staged(desk: &Desk) -> Review {
    let review = desk.park(json!({})).await.reviews.remove(0);
    assert!(stage(desk, &review).await);
    review
}

async fn status(desk: &Desk, review: &Review) -> ReviewStatus {
    desk.engine.review(&desk.agent, &review.id).await.unwrap().status
}

on_both_databases! {
    async fn a_staged_decision_takes_effect_later_even_across_a_restart(desk) {
        let review = staged(desk).await;
        assert!(desk.leases().await.is_empty());
        assert_eq!(desk.engine.activity(&desk.reviewer, "default").await.unwrap().staged_on(&review.id), Some(Verdict::Approve));

        desk.engine = desk.another_server().await;
        desk.pass(UNDO_WINDOW).await;
        assert_eq!(desk.run(&review.run_id).await.reviews.remove(0).decision.unwrap().by.name, EMAIL);
        conflict(desk.engine.undo(&desk.reviewer, &review.id).await);
    }

    async fn only_its_maker_can_undo_a_decision(desk) {
        let (kept, undone) = (staged(desk).await, staged(desk).await);
        let other = person(&desk.engine, "other@example.com", "default", Role::Lead).await;
        desk.engine.undo(&other, &kept.id).await.unwrap();
        desk.engine.undo(&desk.reviewer, &undone.id).await.unwrap();
        desk.pass(UNDO_WINDOW).await;
        assert_eq!((status(desk, &kept).await, status(desk, &undone).await), (ReviewStatus::Approved, ReviewStatus::Pending));
    }

    async fn a_staged_decision_is_dropped_if_it_has_lost_its_ground(desk) {
        let (overtaken, orphaned) = (staged(desk).await, staged(desk).await);
        desk.decide(&overtaken, json!({ "verdict": "reject" })).await.unwrap();
        desk.engine.remove_member(&Actor::operator(), EMAIL, "default").await.unwrap();
        desk.pass(UNDO_WINDOW).await;
        assert_eq!((status(desk, &overtaken).await, status(desk, &orphaned).await), (ReviewStatus::Rejected, ReviewStatus::Pending));
        assert_eq!(desk.audit().await.iter().filter(|entry| entry.action == "decision.dropped").count(), 2);
    }

    async fn an_approval_never_replaces_ones_own_staged_rejection(desk) {
        let review = desk.park(json!({})).await.reviews.remove(0);
        let decision = |verdict| request(json!({ "verdict": verdict, "digest": review.digest }));
        desk.engine.stage(&desk.reviewer, &review.id, decision("reject")).await.unwrap();
        conflict(desk.engine.stage(&desk.reviewer, &review.id, decision("approve")).await);
        conflict(desk.engine.decide(&desk.reviewer, &review.id, decision("approve")).await);
        desk.pass(UNDO_WINDOW).await;
        assert_eq!(status(desk, &review).await, ReviewStatus::Rejected);
    }

    async fn close_to_the_deadline_a_decision_does_not_wait(desk) {
        let review = desk.park(json!({})).await.reviews.remove(0);
        desk.config.clock.advance(DAY - 2 * UNDO_WINDOW);
        assert!(!stage(desk, &review).await);
        assert_eq!(status(desk, &review).await, ReviewStatus::Approved);
    }

    async fn others_see_who_is_viewing_and_are_woken_by_it(desk) {
        let (engine, review) = (&desk.engine, desk.park(json!({})).await.reviews.remove(0));
        let other = person(engine, "other@example.com", "default", Role::Auditor).await;
        let viewers = async |actor| engine.activity(actor, "default").await.unwrap().viewers;
        let watch = engine.watch_desk(&other);
        let change = watch.next(TTL);
        engine.mark_viewing(&desk.reviewer, Some(&review.id)).await.unwrap();
        assert!(change.await);
        assert_eq!((viewers(&other).await, viewers(&desk.reviewer).await), (vec![(review.id, EMAIL.into())], vec![]));
        engine.mark_viewing(&desk.reviewer, None).await.unwrap();
        assert_eq!(viewers(&other).await, []);
    }
}
