//! What is going on at a project's desk: who is looking at what, and when anything changes.

use std::time::Duration;

use futures::future::select_all;
use kessai_model::{Activity, Permission, ReviewId, Verdict};
use tokio::time::Instant;

use super::StoredReview;
use crate::db::{Doc, sql};
use crate::wake::{Subscription, Topic};
use crate::{Actor, Engine, Result};

/// A page says again that it is open well within this time.
const VIEWING_LASTS: Duration = Duration::from_secs(25);

impl Engine {
    /// Notes the one review that a person has open, or that they have none.
    pub async fn mark_viewing(&self, actor: &Actor, id: Option<&ReviewId>) -> Result<()> {
        let mut tx = self.db.begin().await?;
        let leave =
            sql!("DELETE FROM viewers WHERE email = $1 RETURNING review_id, project", actor.name());
        let left: Option<(ReviewId, String)> = leave.optional(&mut tx).await?;
        let has_moved = left.as_ref().map(|(id, _)| id) != id;
        let mut projects: Vec<_> = left.map(|(_, project)| project).into_iter().collect();
        if let Some(id) = id {
            let project =
                StoredReview::load(&mut tx, actor, Permission::Read, id).await?.review.project;
            sql!(
                "INSERT INTO viewers (email, review_id, project, expires_at) VALUES ($1, $2, $3, $4)",
                actor.name(),
                id,
                &project,
                tx.now + VIEWING_LASTS
            )
            .execute(&mut tx)
            .await?;
            projects.push(project);
        }
        projects.iter().filter(|_| has_moved).for_each(|project| tx.wake(Topic::desk(project)));
        tx.commit().await
    }

    pub async fn activity(&self, actor: &Actor, project: &str) -> Result<Activity> {
        actor.check(Permission::Read, project, "project")?;
        let viewers = sql!(
            "SELECT review_id, email FROM viewers WHERE project = $1 AND email <> $2 AND expires_at > $3 ORDER BY email",
            project,
            actor.name(),
            self.now()
        );
        let staged: Vec<(ReviewId, Doc<kessai_model::Decision>)> = sql!(
            "SELECT review_id, decision FROM staged_decisions WHERE project = $1 AND email = $2",
            project,
            actor.name()
        )
        .all(&self.db)
        .await?;
        let staged: Vec<(ReviewId, Verdict)> =
            staged.into_iter().map(|(id, decision)| (id, decision.0.verdict)).collect();
        Ok(Activity { viewers: viewers.all(&self.db).await?, staged })
    }

    /// Listens for changes to the reviews of all the actor's projects.
    pub fn watch_desk(&self, actor: &Actor) -> DeskWatch<'_> {
        DeskWatch(
            actor
                .memberships()
                .iter()
                .map(|of| self.wakeups.subscribe(Topic::desk(&of.project)))
                .collect(),
        )
    }
}

pub struct DeskWatch<'a>(Vec<Subscription<'a>>);

impl DeskWatch<'_> {
    /// Resolves to `true` at the first change after this call, and to `false` after `patience` or
    /// when the server stops.
    pub fn next(&self, patience: Duration) -> impl Future<Output = bool> {
        let changes =
            select_all(self.0.iter().map(|desk| Box::pin(desk.next(Instant::now() + patience))));
        async { changes.await.0 }
    }
}
