use std::net::IpAddr;

use kessai_model::UserId;
use serde_json::json;

use super::throttle::Attempt;
use super::{Password, normal_email};
use crate::db::sql;
use crate::{Engine, Error, Result};

impl Engine {
    /// Checks a password. A wrong one and an unknown address get the same answer, in the same
    /// time, and are throttled alike.
    pub async fn sign_in(&self, email: &str, password: Password, from: IpAddr) -> Result<UserId> {
        let email = normal_email(email).map_err(|_| Error::Unauthenticated)?;
        let attempt = Attempt::count(&self.db, &email, from).await?;

        let account: Option<(UserId, String)> =
            sql!("SELECT id, password_hash FROM users WHERE email = $1", &email)
                .optional(&self.db)
                .await?;
        let (id, hash) = account.unzip();
        let is_right = password.matches(hash).await?;
        let id = id.filter(|_| is_right).ok_or(Error::Unauthenticated)?;
        let actor = self.actor_for_user(&id).await?;

        let mut tx = self.db.begin().await?;
        attempt.forgive(&mut tx).await?;
        tx.audit(&actor, None, "user.signed_in", &id, json!({ "from": from }));
        tx.commit().await?;
        Ok(id)
    }
}
