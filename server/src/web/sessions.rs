//! Keeps browser sessions in the database.

use std::fmt;

use async_trait::async_trait;
use kessai_app::SESSION_USER;
use kessai_engine::{Engine, StoredSession};
use kessai_model::Timestamp;
use tower_sessions::cookie::SameSite;
use tower_sessions::cookie::time::{Duration, OffsetDateTime};
use tower_sessions::session::{Id, Record};
use tower_sessions::session_store::{Error, Result};
use tower_sessions::{Expiry, SessionManagerLayer, SessionStore};

/// Counted from sign-in, since a session is never saved again.
const LIFETIME: Duration = Duration::hours(12);

pub fn layer(engine: Engine, https: bool) -> SessionManagerLayer<Store> {
    SessionManagerLayer::new(Store(engine))
        // Browsers let no other host or path set a cookie with this prefix.
        .with_name(if https { "__Host-kessai" } else { "kessai" })
        .with_secure(https)
        // Lax, so that a link to a review in a chat or an e-mail opens signed in.
        .with_same_site(SameSite::Lax)
        .with_expiry(Expiry::OnInactivity(LIFETIME))
}

#[derive(Clone)]
pub struct Store(Engine);

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Store")
    }
}

fn failure(cause: impl fmt::Display) -> Error {
    Error::Backend(cause.to_string())
}

#[async_trait]
impl SessionStore for Store {
    async fn create(&self, record: &mut Record) -> Result<()> {
        let user = record.data.get(SESSION_USER).cloned().unwrap_or_default();
        let session = StoredSession {
            user_id: serde_json::from_value(user).map_err(failure)?,
            expires_at: Timestamp::from_millis(record.expiry_date.unix_timestamp() * 1000),
        };
        self.0.create_session(&record.id.to_string(), &session).await.map_err(failure)
    }

    async fn save(&self, _: &Record) -> Result<()> {
        Err(failure("a session holds only its user, and never changes"))
    }

    async fn load(&self, id: &Id) -> Result<Option<Record>> {
        let Some(session) = self.0.load_session(&id.to_string()).await.map_err(failure)? else {
            return Ok(None);
        };
        let expiry = OffsetDateTime::from_unix_timestamp(session.expires_at.millis() / 1000);
        Ok(Some(Record {
            id: *id,
            data: [(SESSION_USER.to_owned(), session.user_id.as_str().into())].into(),
            expiry_date: expiry.map_err(failure)?,
        }))
    }

    async fn delete(&self, id: &Id) -> Result<()> {
        self.0.delete_session(&id.to_string()).await.map_err(failure)
    }
}
