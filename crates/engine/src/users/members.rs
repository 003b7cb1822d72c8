use kessai_model::{Member, Permission, Role, UserId};
use serde_json::json;

use super::{ensure_project, find_user, normal_email};
use crate::db::{Tx, sql};
use crate::tokens::revoke_tokens_of;
use crate::{Actor, Engine, Error, Result};

impl Engine {
    pub async fn members(&self, actor: &Actor, project: &str) -> Result<Vec<Member>> {
        actor.check(Permission::Manage, project, "project")?;
        let list = sql!(
            "SELECT email, role FROM users JOIN memberships ON user_id = id WHERE project = $1 ORDER BY email",
            project
        );
        Ok(list
            .all(&self.db)
            .await?
            .into_iter()
            .map(|(email, role)| Member { email, role })
            .collect())
    }

    /// Changes a member's role. Only the command line can bring in someone who was not invited.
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
        let id = find_user(&mut tx, &email).await?.ok_or(Error::NotFound("member"))?;
        check_change(&mut tx, actor, &id, project, Some(role)).await?;
        ensure_project(&mut tx, actor, project).await?;
        grant_role(&mut tx, actor, &id, &email, project, role).await?;
        tx.commit().await
    }

    /// Takes away a person's role, tokens and unused links in a project.
    pub async fn remove_member(&self, actor: &Actor, email: &str, project: &str) -> Result<()> {
        actor.check(Permission::Manage, project, "project")?;
        let email = normal_email(email)?;
        let mut tx = self.db.begin().await?;
        let id = find_user(&mut tx, &email).await?.ok_or(Error::NotFound("member"))?;
        check_change(&mut tx, actor, &id, project, None).await?;
        let delete =
            sql!("DELETE FROM memberships WHERE user_id = $1 AND project = $2", &id, project);
        if delete.execute(&mut tx).await? == 0 {
            return Err(Error::NotFound("member"));
        }
        tx.audit(actor, Some(project), "role.removed", &id, json!({ "email": email }));
        revoke_tokens_of(&mut tx, actor, &id, Some(project)).await?;
        sql!("DELETE FROM links WHERE email = $1 AND project = $2", &email, project)
            .execute(&mut tx)
            .await?;
        tx.commit().await
    }
}

/// An admin changes members only, and leaves the project with an admin.
async fn check_change(
    tx: &mut Tx,
    actor: &Actor,
    id: &UserId,
    project: &str,
    to: Option<Role>,
) -> Result<()> {
    if actor.check_operator().is_ok() {
        return Ok(());
    }
    let members: Vec<(UserId, Role)> =
        sql!("SELECT user_id, role FROM memberships WHERE project = $1", project).all(tx).await?;
    if !members.iter().any(|(member, _)| member == id) {
        return Err(Error::NotFound("member"));
    }
    if to != Some(Role::Admin)
        && !members.iter().any(|(member, role)| member != id && *role == Role::Admin)
    {
        return Err(Error::invalid("role", "a project keeps at least one admin"));
    }
    Ok(())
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
        sql!("DELETE FROM links WHERE purpose = 'setup'").execute(&mut *tx).await?;
    }
    tx.audit(actor, Some(project), "role.set", id, json!({ "email": email, "role": role }));
    Ok(())
}
