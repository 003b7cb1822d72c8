use kessai_model::{Permission, TokenId, UserId};
use serde_json::json;

use crate::crypto::{new_secret, next_id, sha256};
use crate::db::sql;
use crate::limits::check_name;
use crate::users::{ensure_project, normal_email};
use crate::{Actor, Engine, Error, Result};

#[derive(Clone, Copy, Debug)]
pub enum TokenHolder<'a> {
    Agent(&'a str),
    /// An e-mail address.
    User(&'a str),
}

impl Engine {
    /// Returns the token's secret, which cannot be read again.
    pub async fn create_token(
        &self,
        actor: &Actor,
        project: &str,
        holder: TokenHolder<'_>,
    ) -> Result<String> {
        let is_own = matches!(holder, TokenHolder::User(email) if actor.is(Some(email)));
        actor.check(
            if is_own { Permission::Read } else { Permission::Manage },
            project,
            "project",
        )?;
        let mut tx = self.db.begin().await?;
        let (agent, user, detail) = match holder {
            TokenHolder::Agent(name) => {
                check_name("agent", name)?;
                ensure_project(&mut tx, actor, project).await?;
                (Some(name), None, json!({ "agent": name }))
            }
            TokenHolder::User(email) => {
                let email = normal_email(email)?;
                // Otherwise an admin could decide under a colleague's name.
                if !is_own {
                    actor.check_operator()?;
                }
                let member: Option<(UserId,)> = sql!(
                    "SELECT id FROM users JOIN memberships ON user_id = id
                     WHERE email = $1 AND project = $2",
                    &email,
                    project
                )
                .optional(&mut tx)
                .await?;
                let absent = format!("{email} is not a member of the project `{project}`");
                let (id,) = member.ok_or_else(|| Error::invalid("user", absent))?;
                (None, Some(id), json!({ "user": email }))
            }
        };
        let (id, secret) = (TokenId::from_bits(next_id()), format!("kessai_{}", new_secret()));
        sql!(
            "INSERT INTO tokens (id, hash, project, agent, user_id, created_at)
             VALUES ($1, $2, $3, $4, $5, $6)",
            &id,
            sha256(&secret),
            project,
            agent,
            user.as_ref(),
            tx.now
        )
        .execute(&mut tx)
        .await?;
        tx.audit(actor, Some(project), "token.created", id, detail);
        tx.commit().await?;
        Ok(secret)
    }
}
