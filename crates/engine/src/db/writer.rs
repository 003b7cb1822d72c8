//! The one task that writes.
//!
//! The audit chain puts all changes in one order, so they take turns on one connection. The task
//! lends it to each waiting operation, under a savepoint, and then commits them together: one sync
//! serves many. It owns the transaction, so a request that is dropped midway leaves nothing open
//! and loses no wake-up.

use std::sync::Arc;

use kessai_model::Timestamp;
use tokio::sync::{mpsc, oneshot};

use super::dialect::{Backend, Connection};
use crate::audit::{self, Event};
use crate::wake::{Topic, Wakeups};
use crate::{Clock, Error, Result};

/// Bounds how long the first operation of a group waits for its commit.
const MAX_GROUP: usize = 16;

type Request = oneshot::Sender<Result<Tx>>;
/// The connection, and the work to commit unless the operation gave up.
type Returned = (Connection, Option<Work>);

/// One operation's changes. Dropping it without a commit undoes them.
pub struct Tx {
    /// The time at which this operation's turn began.
    pub now: Timestamp,
    pub(crate) events: Vec<Event>,
    topics: Vec<Topic>,
    loan: Option<(Connection, oneshot::Sender<Returned>)>,
}

struct Work {
    events: Vec<Event>,
    topics: Vec<Topic>,
    committed: oneshot::Sender<Result<()>>,
}

impl Tx {
    pub fn connection(&mut self) -> &mut Connection {
        &mut self.loan.as_mut().expect("held until commit or drop").0
    }

    /// Wakes a topic's waiters once this is committed.
    pub fn wake(&mut self, topic: Topic) {
        if !(topic.is_broadcast() && self.topics.contains(&topic)) {
            self.topics.push(topic);
        }
    }

    /// Returns when the changes are on disk. Call it before reporting success even if nothing
    /// changed, because what was read may itself be waiting for this commit.
    pub async fn commit(mut self) -> Result<()> {
        let (committed, outcome) = oneshot::channel();
        let (events, topics) = (std::mem::take(&mut self.events), std::mem::take(&mut self.topics));
        self.give_back(Some(Work { events, topics, committed }));
        outcome.await.map_err(|_| stopped())?
    }

    fn give_back(&mut self, work: Option<Work>) {
        if let Some((connection, lender)) = self.loan.take() {
            // If the lender is gone, the connection closes here, which rolls back.
            let _ = lender.send((connection, work));
        }
    }
}

impl Drop for Tx {
    fn drop(&mut self) {
        self.give_back(None);
    }
}

fn stopped() -> Error {
    Error::internal("the database writer has stopped")
}

#[derive(Clone)]
pub struct Writer(mpsc::UnboundedSender<Request>);

impl Writer {
    pub fn spawn(backend: Arc<Backend>, clock: Clock, wakeups: Arc<Wakeups>) -> Self {
        let (sender, requests) = mpsc::unbounded_channel();
        tokio::spawn(Lender { backend, clock, wakeups, requests }.serve());
        Self(sender)
    }

    pub async fn begin(&self) -> Result<Tx> {
        let (request, turn) = oneshot::channel();
        self.0.send(request).map_err(|_| stopped())?;
        turn.await.map_err(|_| stopped())?
    }
}

struct Lender {
    backend: Arc<Backend>,
    clock: Clock,
    wakeups: Arc<Wakeups>,
    requests: mpsc::UnboundedReceiver<Request>,
}

impl Lender {
    async fn serve(mut self) {
        let mut idle = None;
        while let Some(first) = self.requests.recv().await {
            let connection = match self.begin(idle.take()).await {
                Ok(connection) => connection,
                Err(error) => {
                    // Those behind would each wait just as long for the same answer.
                    let waiting = std::iter::from_fn(|| self.requests.try_recv().ok());
                    for request in [first].into_iter().chain(waiting) {
                        let _ = request.send(Err(error.clone()));
                    }
                    continue;
                }
            };
            let mut group = Vec::new();
            // After any failure the connection is dropped, and the next group opens a new one.
            let outcome = self.run_group(connection, first, &mut group).await;
            let outcome = outcome.map(|connection| idle = Some(connection));
            for work in group {
                let _ = work.committed.send(outcome.clone());
            }
        }
    }

    async fn begin(&self, idle: Option<Connection>) -> Result<Connection> {
        // An idle connection may have been cut; that is no reason to fail a request.
        if let Some(mut connection) = idle
            && connection.begin_as_sole_writer().await.is_ok()
        {
            return Ok(connection);
        }
        let mut connection = self.backend.connect_writer().await?;
        connection.begin_as_sole_writer().await?;
        Ok(connection)
    }

    async fn run_group(
        &mut self,
        mut connection: Connection,
        mut request: Request,
        group: &mut Vec<Work>,
    ) -> Result<Connection> {
        for turn in 1.. {
            let work;
            (connection, work) = self.lend(connection, request).await?;
            match work {
                Some(work) => group.push(work),
                None if group.is_empty() => {
                    connection.command("ROLLBACK").await?;
                    return Ok(connection);
                }
                None => connection.command("ROLLBACK TO SAVEPOINT turn").await?,
            }
            let next = (turn < MAX_GROUP).then(|| self.requests.try_recv().ok()).flatten();
            let Some(next) = next else { break };
            if let Err(error) = connection.command("SAVEPOINT turn").await {
                let _ = next.send(Err(error.clone()));
                return Err(error);
            }
            request = next;
        }

        let events = group.iter_mut().flat_map(|work| work.events.drain(..)).collect();
        let topics: Vec<_> = group.iter_mut().flat_map(|work| work.topics.drain(..)).collect();
        audit::append(&mut connection, events).await?;
        self.backend.announce(&mut connection, &topics).await?;
        connection.command("COMMIT").await?;
        topics.iter().for_each(|topic| self.wakeups.wake(topic));
        Ok(connection)
    }

    async fn lend(&self, connection: Connection, request: Request) -> Result<Returned> {
        let (lender, returned) = oneshot::channel();
        let loan = Some((connection, lender));
        let tx = Tx { now: self.clock.now(), events: Vec::new(), topics: Vec::new(), loan };
        // If the requester has gone, the transaction is dropped and so comes straight back.
        drop(request.send(Ok(tx)));
        returned.await.map_err(|_| stopped())
    }
}
