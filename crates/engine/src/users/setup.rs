//! The one-time link that creates the first admin, so that no default password exists.

use std::time::Duration;

use kessai_model::{ActorKind, Role, UserId};

use super::add::insert_user;
use super::{Password, normal_email};
use crate::crypto::{new_secret, sha256};
use crate::db::sql;
use crate::{Actor, DEFAULT_PROJECT, Engine, Error, Result};

const LINK_LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);

impl Engine {
    /// The secret of a new link, unless some project has an admin.
    pub async fn new_setup_link(&self) -> Result<Option<String>> {
        let mut tx = self.db.begin().await?;
        let admin = sql!("SELECT project FROM memberships WHERE role = 'admin' LIMIT 1");
        if admin.optional::<(String,)>(&mut tx).await?.is_some() {
            return Ok(None);
        }
        let secret = new_secret();
        let expires_at = tx.now + LINK_LIFETIME;
        sql!(
            "INSERT INTO setup_links (hash, expires_at) VALUES ($1, $2)",
            sha256(&secret),
            expires_at
        )
        .execute(&mut tx)
        .await?;
        tx.commit().await?;
        Ok(Some(secret))
    }

    pub async fn check_setup_link(&self, secret: &str) -> Result<()> {
        self.find_link(secret).optional::<(String,)>(&self.db).await?.map(drop).ok_or(USED)
    }

    pub async fn create_first_admin(
        &self,
        secret: &str,
        email: &str,
        password: Password,
    ) -> Result<UserId> {
        // Checked first as well, so that a stranger cannot make the server hash passwords.
        self.check_setup_link(secret).await?;
        let (email, hash) = (normal_email(email)?, password.hash().await?);
        let mut tx = self.db.begin().await?;
        self.find_link(secret).optional::<(String,)>(&mut tx).await?.ok_or(USED)?;
        let actor = Actor::new(ActorKind::Person, email.clone(), Vec::new());
        let id = insert_user(&mut tx, &actor, &email, hash, DEFAULT_PROJECT, Role::Admin).await?;
        tx.commit().await?;
        Ok(id)
    }

    fn find_link(&self, secret: &str) -> crate::db::Sql {
        sql!(
            "SELECT hash FROM setup_links WHERE hash = $1 AND expires_at > $2",
            sha256(secret),
            self.now()
        )
    }
}

const USED: Error = Error::NotFound("setup link");
