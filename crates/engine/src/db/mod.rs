//! One interface to SQLite and PostgreSQL: pooled reads, and writes that take turns.

mod dialect;
mod query;
mod writer;

use std::sync::Arc;

pub(crate) use dialect::Connection;
pub(crate) use query::{Arg, Doc, On, Sql, insert_rows, sql};
pub(crate) use writer::Tx;

use crate::wake::Wakeups;
use crate::{Config, Result};
use dialect::{Backend, Pool};
use writer::Writer;

#[derive(Clone)]
pub(crate) struct Db {
    backend: Arc<Backend>,
    readers: Pool,
    writer: Writer,
}

impl Db {
    pub async fn open(config: &Config, wakeups: Arc<Wakeups>) -> Result<Self> {
        let backend = Arc::new(Backend::new(config)?);
        backend.migrate().await?;
        let writer = Writer::spawn(backend.clone(), config.clock.clone(), wakeups);
        Ok(Self { readers: backend.readers(), backend, writer })
    }

    /// Waits for the turn to write. No other write, on any server, runs until this one ends, so
    /// do slow work before calling this.
    pub async fn begin(&self) -> Result<Tx> {
        self.writer.begin().await
    }

    pub async fn relay_wakeups(&self, wakeups: &Wakeups) {
        self.backend.relay_wakeups(wakeups).await;
    }
}
