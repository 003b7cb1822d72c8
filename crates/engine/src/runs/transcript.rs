//! A run's story: stored at each pause, and in memory while this server's runtime is telling it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use kessai_model::{Permission, RunId, Step, Transcript};

use super::RunHead;
use crate::db::sql;
use crate::engine::compute;
use crate::vault::{Contents, Vault};
use crate::wake::Topic;
use crate::{Actor, Engine, Error, Result};

#[derive(Default)]
pub struct Feeds(Mutex<HashMap<RunId, Arc<Mutex<Feed>>>>);

pub struct Feed {
    pub steps: Transcript,
    /// The message that is being written.
    pub text: String,
}

impl Feeds {
    pub fn read<T>(&self, run: &RunId, read: impl FnOnce(&Feed) -> T) -> Option<T> {
        let feed = lock(&self.0).get(run).cloned()?;
        Some(read(&lock(&feed)))
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Shows a running run to its followers, until it is dropped.
pub struct LiveFeed {
    engine: Engine,
    run: RunId,
    feed: Arc<Mutex<Feed>>,
}

impl LiveFeed {
    pub fn add_text(&self, delta: &str) {
        lock(&self.feed).text.push_str(delta);
        self.engine.wakeups.wake(&Topic::progress(&self.run));
    }

    pub fn add_step(&self, step: Step) {
        let mut feed = lock(&self.feed);
        feed.text.clear();
        feed.steps.push(step);
        self.engine.wakeups.wake(&Topic::progress(&self.run));
    }
}

impl Drop for LiveFeed {
    fn drop(&mut self) {
        let mut feeds = lock(&self.engine.feeds.0);
        // The run's next lease may have opened its own already.
        if feeds.get(&self.run).is_some_and(|feed| Arc::ptr_eq(feed, &self.feed)) {
            feeds.remove(&self.run);
        }
    }
}

pub fn seal_transcript(
    vault: &Vault,
    run: &RunId,
    steps: Option<Transcript>,
) -> Result<Option<Vec<u8>>> {
    let json =
        steps.map(|steps| serde_json::to_vec(&steps)).transpose().map_err(Error::internal)?;
    json.map(|json| vault.seal(run, Contents::Transcript, &json)).transpose()
}

impl Engine {
    pub fn open_feed(&self, run: &RunId, steps: Transcript) -> LiveFeed {
        let feed = Arc::new(Mutex::new(Feed { steps, text: String::new() }));
        lock(&self.feeds.0).insert(run.clone(), feed.clone());
        LiveFeed { engine: self.clone(), run: run.clone(), feed }
    }

    /// For the runtime, which cannot settle a run that was cancelled under it.
    pub async fn keep_transcript_of_cancelled(
        &self,
        run: &RunId,
        steps: Option<Transcript>,
    ) -> Result<()> {
        let sealed = seal_transcript(&self.vault().await?, run, steps)?;
        let mut tx = self.db.begin().await?;
        sql!("UPDATE runs SET transcript = coalesce($2, transcript) WHERE id = $1 AND status = 'cancelled'", run, sealed)
            .execute(&mut tx)
            .await?;
        tx.commit().await
    }

    /// What had happened at a pause, or else all that is known.
    pub async fn transcript(
        &self,
        actor: &Actor,
        id: &RunId,
        pause: Option<i64>,
    ) -> Result<Transcript> {
        let run = RunHead::load(&self.db, actor, Permission::Read, id).await?;
        let find = match pause {
            Some(pause) => {
                sql!("SELECT transcript FROM pauses WHERE run_id = $1 AND number = $2", id, pause)
            }
            None => {
                if let Some(steps) = self.feeds.read(id, |feed| feed.steps.clone()) {
                    return Ok(steps);
                }
                sql!(
                    "SELECT coalesce(runs.transcript, pauses.transcript) FROM runs
                     LEFT JOIN pauses ON run_id = id AND number = runs.pauses WHERE id = $1",
                    id
                )
            }
        };
        let Some((Some(sealed),)) = find.optional::<(Option<Vec<u8>>,)>(&self.db).await? else {
            return Ok(Transcript::new());
        };
        let vault = self.vault().await?;
        compute(sealed.len(), move || {
            serde_json::from_slice(&vault.open(&run.id, Contents::Transcript, sealed)?)
                .map_err(Error::internal)
        })
        .await
    }
}
