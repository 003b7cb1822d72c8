//! Wakes long polls when a commit concerns them. A wake-up is only a hint to look again.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use kessai_model::RunId;
use tokio::sync::{Notify, watch};
use tokio::time::Instant;

use crate::crypto::digest_of;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Topic(pub String);

impl Topic {
    const QUEUE: &str = "queue_";

    /// The run has ended, got stuck or paused.
    pub fn run(id: &RunId) -> Self {
        Self(id.to_string())
    }

    /// Anything about the run has changed.
    pub fn progress(id: &RunId) -> Self {
        Self(format!("+{id}"))
    }

    /// One of the project's reviews, or who is looking at them, has changed.
    pub fn desk(project: &str) -> Self {
        Self(format!("desk_{:.32}", digest_of(&project)))
    }

    /// A run of a built-in workflow has become ready.
    pub fn built_in() -> Self {
        Self(format!("{}built_in", Self::QUEUE))
    }

    /// A run of this workflow has become ready.
    pub fn queue(project: &str, workflow: &str, version: &str) -> Self {
        Self(format!("{}{:.32}", Self::QUEUE, digest_of(&(project, workflow, version))))
    }

    /// One wake-up does for any number.
    pub fn is_broadcast(&self) -> bool {
        !self.is_queue()
    }

    fn is_queue(&self) -> bool {
        self.0.starts_with(Self::QUEUE)
    }
}

#[derive(Default)]
pub struct Wakeups {
    topics: Mutex<HashMap<Topic, Arc<Notify>>>,
    stopped: watch::Sender<bool>,
}

impl Wakeups {
    pub fn subscribe(&self, topic: Topic) -> Subscription<'_> {
        let notify = Some(self.topics().entry(topic.clone()).or_default().clone());
        Subscription { wakeups: self, topic, notify }
    }

    /// One ready run wakes one worker; a change to a run wakes all who wait on it.
    pub fn wake(&self, topic: &Topic) {
        match self.topics().get(topic) {
            Some(notify) if topic.is_queue() => notify.notify_one(),
            Some(notify) => notify.notify_waiters(),
            None => {}
        }
    }

    /// Has one worker of each workflow look, for retries that fell due and wake-ups that were lost.
    pub fn nudge_queues(&self) {
        let topics = self.topics();
        topics.iter().filter(|(topic, _)| topic.is_queue()).for_each(|(_, one)| one.notify_one());
    }

    pub fn stop(&self) {
        self.stopped.send_replace(true);
    }

    pub fn is_stopped(&self) -> bool {
        *self.stopped.borrow()
    }

    pub async fn stopped(&self) {
        // The sender is in `self`, so the channel cannot close.
        let _ = self.stopped.subscribe().wait_for(|stopped| *stopped).await;
    }

    fn topics(&self) -> MutexGuard<'_, HashMap<Topic, Arc<Notify>>> {
        self.topics.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Subscription<'a> {
    wakeups: &'a Wakeups,
    topic: Topic,
    /// Taken when dropped, under the lock, so that the last subscriber knows that it is the last.
    notify: Option<Arc<Notify>>,
}

impl Subscription<'_> {
    /// Resolves to `true` on a wake-up, and to `false` at `until` or at shutdown.
    ///
    /// Call this before looking at the database and await it after, so no change falls between.
    pub fn next(&self, until: Instant) -> impl Future<Output = bool> {
        let woken = self.notify.as_ref().expect("present until dropped").notified();
        async move {
            tokio::select! {
                biased;
                () = self.wakeups.stopped() => false,
                () = tokio::time::sleep_until(until) => false,
                () = woken => true,
            }
        }
    }
}

impl Drop for Subscription<'_> {
    fn drop(&mut self) {
        let mut topics = self.wakeups.topics();
        self.notify = None;
        if topics.get(&self.topic).is_some_and(|notify| Arc::strong_count(notify) == 1) {
            topics.remove(&self.topic);
        }
    }
}
