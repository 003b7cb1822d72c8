use kessai_model::{Permission, TokenId, UserId};
use serde_json::json;

use crate::db::{Tx, sql};
use crate::{Actor, Engine, Error, Result};

impl Engine {
    /// The token is refused from the next request on.
    pub async fn revoke_token(&self, actor: &Actor, id: &TokenId) -> Result<()> {
        let mut tx = self.db.begin().await?;
        let find = sql!(
            "SELECT project, email FROM tokens LEFT JOIN users ON users.id = user_id
             WHERE tokens.id = $1 AND revoked_at IS NULL",
            id
        );
        let (project, owner): (String, Option<String>) =
            find.optional(&mut tx).await?.ok_or(Error::NotFound("token"))?;
        actor.check(
            if actor.is(owner.as_deref()) { Permission::Read } else { Permission::Manage },
            &project,
            "token",
        )?;
        revoke(&mut tx, actor, id, &project).await?;
        tx.commit().await
    }
}

/// In one project, or in all.
pub async fn revoke_tokens_of(
    tx: &mut Tx,
    actor: &Actor,
    user: &UserId,
    project: Option<&str>,
) -> Result<()> {
    let find =
        sql!("SELECT id, project FROM tokens WHERE user_id = $1 AND revoked_at IS NULL", user);
    for (id, of) in find.all::<(TokenId, String)>(&mut *tx).await? {
        if project.is_none_or(|project| project == of) {
            revoke(tx, actor, &id, &of).await?;
        }
    }
    Ok(())
}

async fn revoke(tx: &mut Tx, actor: &Actor, id: &TokenId, project: &str) -> Result<()> {
    sql!("UPDATE tokens SET revoked_at = $2 WHERE id = $1", id, tx.now).execute(&mut *tx).await?;
    tx.audit(actor, Some(project), "token.revoked", id, json!({}));
    Ok(())
}
