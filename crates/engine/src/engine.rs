use std::fs::DirBuilder;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio::sync::OnceCell;

use crate::db::Db;
use crate::runs::Feeds;
use crate::vault::Vault;
use crate::wake::Wakeups;
use crate::{BuiltIn, Clock, Error, Result};

#[derive(Clone)]
pub struct Config {
    /// Holds the encryption key and, without a `database_url`, the SQLite file.
    pub data: PathBuf,
    pub database_url: Option<String>,
    /// How long a review waits before it is rejected.
    pub deadline: Duration,
    /// How long a lease lasts without a heartbeat.
    pub lease_ttl: Duration,
    /// After this many leases that lapse or are released, a run is stuck.
    pub max_attempts: u32,
    /// Shown at the top of every page.
    pub notice: Option<String>,
    pub clock: Clock,
}

impl Config {
    pub fn new(data: impl Into<PathBuf>) -> Self {
        Self {
            data: data.into(),
            database_url: None,
            deadline: Duration::from_secs(24 * 60 * 60),
            lease_ttl: Duration::from_secs(30),
            max_attempts: 8,
            notice: None,
            clock: Clock::default(),
        }
    }

    pub(crate) fn create_data_folder(&self) -> Result<()> {
        let mut folder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(&self.data).map_err(|error| {
            Error::Setup(format!("cannot create the data folder {}: {error}", self.data.display()))
        })
    }
}

/// A handle to one installation. Clones share everything.
#[derive(Clone)]
pub struct Engine {
    pub(crate) config: Arc<Config>,
    pub(crate) db: Db,
    pub(crate) wakeups: Arc<Wakeups>,
    /// Loaded on first use, so that commands which touch no state need no key.
    pub(crate) vault: Arc<OnceCell<Vault>>,
    pub(crate) built_ins: Arc<OnceLock<Vec<BuiltIn>>>,
    pub(crate) feeds: Arc<Feeds>,
}

impl Engine {
    /// Connects, and brings the database's schema up to date.
    pub async fn open(config: Config) -> Result<Self> {
        let wakeups = Arc::new(Wakeups::default());
        let db = Db::open(&config, wakeups.clone()).await?;
        Ok(Self {
            config: Arc::new(config),
            db,
            wakeups,
            vault: Arc::default(),
            built_ins: Arc::default(),
            feeds: Arc::default(),
        })
    }

    pub fn now(&self) -> kessai_model::Timestamp {
        self.config.clock.now()
    }

    pub fn notice(&self) -> Option<&str> {
        self.config.notice.as_deref()
    }

    /// Runs the timers, and hears of other servers' changes, until [`Self::stop_waiting`].
    pub async fn keep_watch(&self) {
        tokio::select! {
            () = self.run_timers() => {}
            () = self.db.relay_wakeups(&self.wakeups) => {}
            () = self.wakeups.stopped() => {}
        }
    }

    pub fn is_stopping(&self) -> bool {
        self.wakeups.is_stopped()
    }

    /// Answers every long poll now, so that a server can shut down.
    pub fn stop_waiting(&self) {
        self.wakeups.stop();
    }

    /// Succeeds if the database answers.
    pub async fn ping(&self) -> Result<()> {
        crate::db::sql!("SELECT 1 FROM projects LIMIT 1").execute(&self.db).await.map(drop)
    }
}

/// Runs work on `bytes` of input, away from the async threads if it could hold them up.
pub(crate) async fn compute<T: Send + 'static>(
    bytes: usize,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    const QUICK: usize = 128 * 1024;
    if bytes <= QUICK { work() } else { tokio::task::spawn_blocking(work).await? }
}
