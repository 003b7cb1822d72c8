use kessai_model::{Permission, Role, UserId};
use serde_json::json;

use super::{ensure_project, find_user, normal_email};
use crate::db::{Tx, sql};
use crate::tokens::revoke_tokens_of;
use crate::{Actor, Engine, Error, Result};

#[derive(Debug, PartialEq, Eq, sqlx::FromRow)]
pub struct Member {
    pub email: String,
    pub role: Role,
}

impl Engine {
    pub async fn members(&self, actor: &Actor, project: &str) -> Result<Vec<Member>> {
        actor.check(Permission::Manage, project, "project")?;
        sql!(
            "SELECT email, role FROM users JOIN memberships ON user_id = id
             WHERE project = $1 ORDER BY email",
            project
        )
        .all(&self.db)
        .await
    }

    /// Gives an existing person a role in a project, in place of any that they had there.
    pub async fn set_role(
        &self,
        actor: &Actor,
        email: &str,
        project: &str,
        role: Role,
    ) -> Result<()> {
        actor.check(Permission::Manage, project, "project")?;
        check_role(role)?;
        let email = normal_email(email)?;
        let mut tx = self.db.begin().await?;
        let id = find_user(&mut tx, &email).await?.ok_or(Error::NotFound("user"))?;
        ensure_project(&mut tx, actor, project).await?;
        grant_role(&mut tx, actor, &id, &email, project, role).await?;
        tx.commit().await
    }

    /// Takes away a person's role and tokens in a project.
    pub async fn remove_member(&self, actor: &Actor, email: &str, project: &str) -> Result<()> {
        actor.check(Permission::Manage, project, "project")?;
        let email = normal_email(email)?;
        let mut tx = self.db.begin().await?;
        let id = find_user(&mut tx, &email).await?.ok_or(Error::NotFound("member"))?;
        let delete =
            sql!("DELETE FROM memberships WHERE user_id = $1 AND project = $2", &id, project);
        if delete.execute(&mut tx).await? == 0 {
            return Err(Error::NotFound("member"));
        }
        tx.audit(actor, Some(project), "role.removed", &id, json!({ "email": email }));
        revoke_tokens_of(&mut tx, actor, &id, project).await?;
        tx.commit().await
    }
}

pub(super) fn check_role(role: Role) -> Result<()> {
    match role {
        Role::Agent => Err(Error::invalid("role", "`agent` is for tokens, not for people")),
        _ => Ok(()),
    }
}

pub(super) async fn grant_role(
    tx: &mut Tx,
    actor: &Actor,
    id: &UserId,
    email: &str,
    project: &str,
    role: Role,
) -> Result<()> {
    sql!(
        "INSERT INTO memberships (user_id, project, role) VALUES ($1, $2, $3)
         ON CONFLICT (user_id, project) DO UPDATE SET role = excluded.role",
        id,
        project,
        role
    )
    .execute(&mut *tx)
    .await?;
    if role == Role::Admin {
        // A link that makes the first admin must not outlast the need for it.
        sql!("DELETE FROM setup_links").execute(&mut *tx).await?;
    }
    tx.audit(actor, Some(project), "role.set", id, json!({ "email": email, "role": role }));
    Ok(())
}
