//! All that differs between SQLite and PostgreSQL: connecting, locking and wake-ups.

use std::str::FromStr;
use std::time::Duration;

use sqlx::migrate::{MigrateError, Migrator};
use sqlx::pool::PoolOptions;
use sqlx::postgres::{PgConnectOptions, PgConnection, PgListener, PgPool};
use sqlx::sqlite::{
    SqliteConnectOptions, SqliteConnection, SqliteJournalMode, SqlitePool, SqliteSynchronous,
};
use sqlx::{ConnectOptions, Connection as _, Database};

use super::sql;
use crate::crypto::new_secret;
use crate::wake::{Topic, Wakeups};
use crate::{Config, Error, Result};

static SQLITE_MIGRATIONS: Migrator = sqlx::migrate!("../../migrations/sqlite");
static POSTGRES_MIGRATIONS: Migrator = sqlx::migrate!("../../migrations/postgres");

const PATIENCE: Duration = Duration::from_secs(10);
const CACHED_STATEMENTS: usize = 256;
const CHANNEL: &str = "kessai";

pub enum Backend {
    Sqlite(Box<SqliteConnectOptions>),
    /// `origin` marks this process's notifications, which it has no need to hear back.
    Postgres {
        options: Box<PgConnectOptions>,
        origin: String,
    },
}

#[derive(Clone)]
pub enum Pool {
    Sqlite(SqlitePool),
    Postgres(PgPool),
}

pub enum Connection {
    Sqlite(SqliteConnection),
    Postgres(Box<PgConnection>),
}

impl Backend {
    pub fn new(config: &Config) -> Result<Self> {
        // The cause is left out because it may quote the URL, and so a password.
        let malformed = |_| Error::Setup("the database URL is malformed".into());
        let sqlite = match config.database_url.as_deref() {
            Some(url) if url.starts_with("postgres:") || url.starts_with("postgresql:") => {
                let options = PgConnectOptions::from_str(url).map_err(malformed)?;
                let options = options.statement_cache_capacity(CACHED_STATEMENTS);
                let options = Box::new(options.disable_statement_logging());
                return Ok(Self::Postgres { options, origin: new_secret() });
            }
            Some(url) if url.starts_with("sqlite:") => url.parse().map_err(malformed)?,
            Some(_) => {
                let advice = "the database URL must start with `postgres:` or `sqlite:`";
                return Err(Error::Setup(advice.into()));
            }
            None => {
                config.create_data_folder()?;
                SqliteConnectOptions::new().filename(config.data.join("kessai.db"))
            }
        };
        Ok(Self::Sqlite(Box::new(
            sqlite
                .create_if_missing(true)
                .synchronous(SqliteSynchronous::Full)
                .pragma("temp_store", "MEMORY")
                .busy_timeout(PATIENCE)
                .statement_cache_capacity(CACHED_STATEMENTS)
                .disable_statement_logging(),
        )))
    }

    pub async fn migrate(&self) -> Result<()> {
        let outcome = match self {
            Self::Sqlite(options) => {
                // On SQLite, sqlx does not keep two processes from migrating at once.
                let _turn = lock_beside(options).await?;
                let options = options.clone().journal_mode(SqliteJournalMode::Wal);
                let mut connection = options.connect().await?;
                let outcome = SQLITE_MIGRATIONS.run_direct(None, &mut connection, false).await;
                connection.close().await?;
                outcome
            }
            Self::Postgres { options, .. } => {
                let mut connection = options.connect().await?;
                let outcome = POSTGRES_MIGRATIONS.run_direct(None, &mut connection, false).await;
                connection.close().await?;
                outcome
            }
        };
        outcome.map_err(|error| match error {
            MigrateError::VersionMissing(_) => {
                Error::Setup("the database was written by a newer Kessai; upgrade this one".into())
            }
            error => Error::Setup(format!("cannot bring the database up to date: {error}")),
        })
    }

    pub fn readers(&self) -> Pool {
        fn pool<DB: Database>(connections: u32) -> PoolOptions<DB> {
            PoolOptions::new()
                .max_connections(connections)
                .acquire_timeout(PATIENCE)
                .test_before_acquire(false)
        }
        match self {
            Self::Sqlite(options) => {
                Pool::Sqlite(pool(4).connect_lazy_with(options.clone().pragma("query_only", "ON")))
            }
            Self::Postgres { options, .. } => {
                Pool::Postgres(pool(8).connect_lazy_with(*options.clone()))
            }
        }
    }

    pub async fn connect_writer(&self) -> Result<Connection> {
        Ok(match self {
            Self::Sqlite(options) => Connection::Sqlite(options.connect().await?),
            Self::Postgres { options, .. } => {
                let mut connection = Connection::Postgres(Box::new(options.connect().await?));
                // A server that freezes while it holds the write lock must not stop the others.
                connection.command("SET idle_in_transaction_session_timeout = '30s'").await?;
                connection
            }
        })
    }

    /// Tells other servers, once the open transaction commits.
    pub async fn announce(&self, connection: &mut Connection, topics: &[Topic]) -> Result<()> {
        // A notification holds at most 8,000 bytes.
        const TOPICS_PER_NOTIFICATION: usize = 150;

        let Self::Postgres { origin, .. } = self else { return Ok(()) };
        for topics in topics.chunks(TOPICS_PER_NOTIFICATION) {
            let payload = topics.iter().fold(origin.clone(), |all, topic| all + " " + &topic.0);
            sql!("SELECT pg_notify($1, $2)", CHANNEL, payload).execute(&mut *connection).await?;
        }
        Ok(())
    }

    /// Passes on what other servers announce. Never returns.
    pub async fn relay_wakeups(&self, wakeups: &Wakeups) {
        let Self::Postgres { options, origin } = self else { return std::future::pending().await };
        let pool = PoolOptions::new().max_connections(1).connect_lazy_with(*options.clone());
        loop {
            let Err(error) = listen(&pool, origin, wakeups).await;
            tracing::warn!(%error, "cannot listen for other servers' changes; will try again");
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }
}

async fn listen(
    pool: &PgPool,
    origin: &str,
    wakeups: &Wakeups,
) -> Result<std::convert::Infallible> {
    let mut listener = PgListener::connect_with(pool).await?;
    listener.listen(CHANNEL).await?;
    loop {
        let notification = listener.recv().await?;
        let mut words = notification.payload().split(' ');
        if words.next() != Some(origin) {
            words.for_each(|topic| wakeups.wake(&Topic(topic.to_owned())));
        }
    }
}

/// Holds a lock file beside the database until the result is dropped.
async fn lock_beside(options: &SqliteConnectOptions) -> Result<std::fs::File> {
    let path = options.get_filename().with_added_extension("lock");
    tokio::task::spawn_blocking(move || {
        let file = std::fs::File::create(&path).and_then(|file| file.lock().map(|()| file));
        file.map_err(|error| Error::Setup(format!("cannot lock {}: {error}", path.display())))
    })
    .await?
}

impl Connection {
    /// Begins a transaction that is the only writer, on this server and any other.
    pub async fn begin_as_sole_writer(&mut self) -> Result<()> {
        self.command(match self {
            Self::Sqlite(_) => "BEGIN IMMEDIATE",
            // Each statement must see what the previous holder of the lock committed.
            Self::Postgres(_) => {
                "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock(118066275508585)"
            }
        })
        .await
    }

    /// Runs a statement that has no values and gives no rows.
    pub async fn command(&mut self, text: &'static str) -> Result<()> {
        match self {
            Self::Sqlite(connection) => _ = sqlx::query(text).execute(connection).await?,
            Self::Postgres(connection) => {
                _ = sqlx::raw_sql(text).execute(&mut **connection).await?
            }
        }
        Ok(())
    }
}
