//! Turns the changes to a run into a stream of events.

use std::time::Duration;

use kessai_model::{Permission, RunEvent, RunId, RunStatus, Step, Transcript};
use tokio::time::Instant;

use super::get::RECHECK;
use crate::db::sql;
use crate::wake::Topic;
use crate::{Actor, Engine, Error, Result};

/// Gathers a model's many small pieces of text into fewer events.
const GATHER: Duration = Duration::from_millis(20);

/// One reader's place in a run. It begins with all that has happened so far.
pub struct Follower {
    engine: Engine,
    run: RunId,
    standing: Option<Standing>,
    steps: Transcript,
    text_bytes: usize,
}

#[derive(PartialEq, sqlx::FromRow)]
struct Standing {
    project: String,
    status: RunStatus,
    pauses: i64,
    pending: i64,
}

impl Engine {
    pub fn follow(&self, run: RunId) -> Follower {
        Follower { engine: self.clone(), run, standing: None, steps: Vec::new(), text_bytes: 0 }
    }
}

impl Follower {
    /// The next events, or `None` once the run has ended or the server is stopping.
    ///
    /// It gives up after a few seconds with no events, so that the caller can check again that the
    /// actor is still signed in.
    pub async fn next(&mut self, actor: &Actor) -> Result<Option<Vec<RunEvent>>> {
        let wakeups = self.engine.wakeups.clone();
        if wakeups.is_stopped() || self.standing.as_ref().is_some_and(|run| run.status.has_ended())
        {
            return Ok(None);
        }
        let changes = wakeups.subscribe(Topic::progress(&self.run));
        let change = changes.next(Instant::now() + RECHECK);
        let events = self.look(actor).await?;
        if events.is_empty() && change.await {
            tokio::time::sleep(GATHER).await;
        }
        Ok(Some(events))
    }

    async fn look(&mut self, actor: &Actor) -> Result<Vec<RunEvent>> {
        let (engine, id) = (self.engine.clone(), self.run.clone());
        let find = sql!(
            "SELECT project, status, pauses,
                 (SELECT count(*) FROM reviews WHERE run_id = $1 AND status = 'pending') AS pending
             FROM runs WHERE id = $1",
            &id
        );
        let standing: Standing = find.optional(&engine.db).await?.ok_or(Error::NotFound("run"))?;
        actor.check(Permission::Read, &standing.project, "run")?;
        let has_moved = self.standing.as_ref() != Some(&standing);

        // Read after the status, so that no status is sent before the steps that led to it.
        let mut events = match engine.feeds.read(&id, |feed| self.catch_up(&feed.steps, &feed.text))
        {
            Some(events) => events,
            None if has_moved => self.catch_up(&engine.transcript(actor, &id, None).await?, ""),
            None => Vec::new(),
        };
        if has_moved {
            let run = engine.run(actor, &id).await?;
            events.push(RunEvent::Status {
                status: standing.status,
                pauses: standing.pauses,
                pending_reviews: standing.pending as usize,
                guardrails: run.guardrails,
                output: run.output.filter(|_| standing.status.has_ended()),
                reason: run.reason.filter(|_| run.status == standing.status),
            });
            self.standing = Some(standing);
        }
        Ok(events)
    }

    fn catch_up(&mut self, steps: &[Step], text: &str) -> Vec<RunEvent> {
        let same = self.steps.iter().zip(steps).take_while(|(sent, step)| sent == step).count();
        let mut events = Vec::new();
        if same < steps.len() {
            self.steps.splice(same.., steps[same..].iter().cloned());
            self.text_bytes = 0;
            let new = steps.iter().cloned().enumerate().skip(same);
            events.extend(new.map(|(index, step)| RunEvent::Step { index, step }));
        }
        if let Some(delta) = text.get(self.text_bytes..).filter(|delta| !delta.is_empty()) {
            events.push(RunEvent::Text { delta: delta.to_owned() });
            self.text_bytes = text.len();
        }
        events
    }
}
