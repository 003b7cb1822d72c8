//! Browser sign-ins. Only a hash of the cookie's secret is stored.

use kessai_model::{ActorKind, Timestamp, UserId};
use serde_json::json;

use crate::crypto::sha256;
use crate::db::{Tx, sql};
use crate::users::{find_user, normal_email};
use crate::{Actor, Engine, Error, Result};

#[derive(Clone, Debug, PartialEq, Eq, sqlx::FromRow)]
pub struct StoredSession {
    pub user_id: UserId,
    pub expires_at: Timestamp,
}

impl Engine {
    /// A session is written once, so no late request can bring a revoked one back.
    pub async fn create_session(&self, secret: &str, session: &StoredSession) -> Result<()> {
        let mut tx = self.db.begin().await?;
        sql!(
            "INSERT INTO sessions (hash, user_id, expires_at) VALUES ($1, $2, $3)",
            sha256(secret),
            &session.user_id,
            session.expires_at
        )
        .execute(&mut tx)
        .await?;
        tx.commit().await
    }

    pub async fn load_session(&self, secret: &str) -> Result<Option<StoredSession>> {
        sql!(
            "SELECT user_id, expires_at FROM sessions WHERE hash = $1 AND expires_at > $2",
            sha256(secret),
            self.now()
        )
        .optional(&self.db)
        .await
    }

    pub async fn delete_session(&self, secret: &str) -> Result<()> {
        let mut tx = self.db.begin().await?;
        let ended: Option<(UserId, String)> = sql!(
            "DELETE FROM sessions WHERE hash = $1
             RETURNING user_id, (SELECT email FROM users WHERE users.id = user_id)",
            sha256(secret)
        )
        .optional(&mut tx)
        .await?;
        if let Some((id, email)) = ended {
            let person = Actor::new(ActorKind::Person, email, Vec::new());
            tx.audit(&person, None, "user.signed_out", id, json!({}));
        }
        tx.commit().await
    }

    /// Signs a person out everywhere, and says of how many sessions.
    pub async fn revoke_sessions(&self, actor: &Actor, email: &str) -> Result<u64> {
        actor.check_operator()?;
        let email = normal_email(email)?;
        let mut tx = self.db.begin().await?;
        let id = find_user(&mut tx, &email).await?.ok_or(Error::NotFound("user"))?;
        let ended = end_sessions(&mut tx, actor, &id).await?;
        tx.commit().await?;
        Ok(ended)
    }
}

pub(crate) async fn end_sessions(tx: &mut Tx, actor: &Actor, user: &UserId) -> Result<u64> {
    let ended = sql!("DELETE FROM sessions WHERE user_id = $1", user).execute(&mut *tx).await?;
    tx.audit(actor, None, "user.sessions_revoked", user, json!({ "sessions": ended }));
    Ok(ended)
}
