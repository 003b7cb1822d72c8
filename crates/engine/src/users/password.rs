use std::fmt;
use std::net::IpAddr;
use std::sync::LazyLock;

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use kessai_model::UserId;
use serde_json::json;
use tokio::sync::Semaphore;

use super::{find_user, normal_email};
use crate::db::{Tx, sql};
use crate::sessions::end_sessions;
use crate::{Actor, Engine, Error, Result};

const MIN_CHARACTERS: usize = 12;
const MAX_CHARACTERS: usize = 1024;

/// Each hash takes 19 MB and a core, so a flood of sign-ins must queue.
static HASHERS: Semaphore = Semaphore::const_new(2);

/// Checked when the account does not exist, so that the answer takes as long.
static DECOY: LazyLock<String> = LazyLock::new(|| hash_now(&crate::crypto::new_secret()));

pub struct Password(String);

impl From<String> for Password {
    fn from(typed: String) -> Self {
        Self(typed)
    }
}

impl fmt::Debug for Password {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Password(..)")
    }
}

impl Password {
    /// An argon2id hash, if the password is fit to be set.
    pub(super) async fn hash(self) -> Result<String> {
        if !(MIN_CHARACTERS..=MAX_CHARACTERS).contains(&self.0.chars().count()) {
            let rule = format!("must be {MIN_CHARACTERS} to {MAX_CHARACTERS} characters long");
            return Err(Error::invalid("password", rule));
        }
        in_turn(move || hash_now(&self.0)).await
    }

    pub(super) async fn matches(self, hash: Option<String>) -> Result<bool> {
        in_turn(move || {
            let decoy: &str = &DECOY;
            PasswordHash::new(hash.as_deref().unwrap_or(decoy)).is_ok_and(|hash| {
                Argon2::default().verify_password(self.0.as_bytes(), &hash).is_ok()
            })
        })
        .await
    }
}

fn hash_now(password: &str) -> String {
    let hash = Argon2::default().hash_password(password.as_bytes());
    hash.expect("argon2 takes any password of a bounded length").to_string()
}

async fn in_turn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    let turn = HASHERS.acquire().await.map_err(Error::internal)?;
    // The permit goes with the work, which carries on even if the request is dropped.
    Ok(tokio::task::spawn_blocking(move || (work(), turn).0).await?)
}

impl Engine {
    /// Replaces a password, and ends every session of that person.
    pub async fn set_password(&self, actor: &Actor, email: &str, password: Password) -> Result<()> {
        actor.check_operator()?;
        let (email, hash) = (normal_email(email)?, password.hash().await?);
        let mut tx = self.db.begin().await?;
        let id = find_user(&mut tx, &email).await?.ok_or(Error::NotFound("user"))?;
        replace_password(&mut tx, actor, &id, hash).await?;
        tx.commit().await
    }

    /// For the person themselves, who must know the current one. Guesses are throttled.
    pub async fn change_password(
        &self,
        actor: &Actor,
        current: Password,
        new: Password,
        from: IpAddr,
    ) -> Result<UserId> {
        let id = self.sign_in(actor.name(), current, from).await?;
        let hash = new.hash().await?;
        let mut tx = self.db.begin().await?;
        replace_password(&mut tx, actor, &id, hash).await?;
        tx.commit().await?;
        Ok(id)
    }
}

pub(super) async fn replace_password(
    tx: &mut Tx,
    actor: &Actor,
    id: &UserId,
    hash: String,
) -> Result<()> {
    sql!("UPDATE users SET password_hash = $2 WHERE id = $1", id, hash).execute(&mut *tx).await?;
    sql!("DELETE FROM links WHERE purpose = 'reset' AND email = (SELECT email FROM users WHERE id = $1)", id)
        .execute(&mut *tx)
        .await?;
    tx.audit(actor, None, "user.password_set", id, json!({}));
    end_sessions(tx, actor, id).await.map(drop)
}
