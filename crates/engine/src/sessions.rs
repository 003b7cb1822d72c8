//! Browser sign-ins. Only a hash of the cookie's secret is stored.

use kessai_model::{SignIn, Timestamp, UserId};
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
            "INSERT INTO sessions (hash, user_id, expires_at, created_at) VALUES ($1, $2, $3, $4)",
            sha256(secret),
            &session.user_id,
            session.expires_at,
            tx.now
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
            let person = Actor::person(email);
            tx.audit(&person, None, "user.signed_out", id, json!({}));
        }
        tx.commit().await
    }

    /// The actor's own sessions, newest first. `current` is the secret of the one in use.
    pub async fn sign_ins(&self, actor: &Actor, current: &str) -> Result<Vec<SignIn>> {
        let list = sql!(
            "SELECT hash, sessions.created_at FROM sessions JOIN users ON id = user_id
             WHERE email = $1 AND expires_at > $2 ORDER BY sessions.created_at DESC",
            actor.name(),
            self.now()
        );
        let (rows, current): (Vec<(String, Timestamp)>, _) =
            (list.all(&self.db).await?, sha256(current));
        Ok(rows
            .into_iter()
            .map(|(id, created_at)| SignIn { is_current: id == current, id, created_at })
            .collect())
    }

    /// Ends one of the actor's own sessions.
    pub async fn end_sign_in(&self, actor: &Actor, id: &str) -> Result<()> {
        crate::limits::check_name("id", id)?;
        let mut tx = self.db.begin().await?;
        let user = find_user(&mut tx, actor.name()).await?.ok_or(Error::Unauthenticated)?;
        if sql!("DELETE FROM sessions WHERE hash = $1 AND user_id = $2", id, &user)
            .execute(&mut tx)
            .await?
            > 0
        {
            tx.audit(actor, None, "user.sessions_revoked", user, json!({ "sessions": 1 }));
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
