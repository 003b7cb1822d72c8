use kessai_model::{Permission, Role, UserId};
use serde_json::json;

use super::members::{check_role, grant_role};
use super::{Password, ensure_project, find_user, normal_email};
use crate::crypto::next_id;
use crate::db::{Tx, sql};
use crate::{Actor, Engine, Error, Result};

impl Engine {
    /// Creates a person with a role in one project.
    pub async fn add_user(
        &self,
        actor: &Actor,
        email: &str,
        password: Password,
        project: &str,
        role: Role,
    ) -> Result<UserId> {
        actor.check(Permission::Manage, project, "project")?;
        check_role(role)?;
        let (email, hash) = (normal_email(email)?, password.hash().await?);
        let mut tx = self.db.begin().await?;
        let id = insert_user(&mut tx, actor, &email, hash, project, role).await?;
        tx.commit().await?;
        Ok(id)
    }
}

pub(super) async fn insert_user(
    tx: &mut Tx,
    actor: &Actor,
    email: &str,
    password_hash: String,
    project: &str,
    role: Role,
) -> Result<UserId> {
    if find_user(tx, email).await?.is_some() {
        return Err(Error::invalid("email", "already belongs to a user"));
    }
    ensure_project(tx, actor, project).await?;
    let id = UserId::from_bits(next_id());
    sql!(
        "INSERT INTO users (id, email, password_hash, created_at) VALUES ($1, $2, $3, $4)",
        &id,
        email,
        password_hash,
        tx.now
    )
    .execute(&mut *tx)
    .await?;
    tx.audit(actor, Some(project), "user.created", &id, json!({ "email": email }));
    grant_role(tx, actor, &id, email, project, role).await?;
    Ok(id)
}
