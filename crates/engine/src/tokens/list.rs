use kessai_model::{ActorKind, Permission, Timestamp, TokenId};

use crate::db::sql;
use crate::{Actor, Engine, Result};

#[derive(Debug, sqlx::FromRow)]
pub struct TokenInfo {
    pub id: TokenId,
    pub kind: ActorKind,
    /// An agent's name or a person's address.
    pub holder: String,
    pub created_at: Timestamp,
}

impl Engine {
    /// A project's tokens that have not been revoked, oldest first.
    pub async fn tokens(&self, actor: &Actor, project: &str) -> Result<Vec<TokenInfo>> {
        actor.check(Permission::Manage, project, "project")?;
        sql!(
            "SELECT t.id, t.created_at, coalesce(t.agent, u.email) AS holder,
                    CASE WHEN t.agent IS NULL THEN 'person' ELSE 'agent' END AS kind
             FROM tokens t LEFT JOIN users u ON u.id = t.user_id
             WHERE t.project = $1 AND t.revoked_at IS NULL ORDER BY t.id",
            project
        )
        .all(&self.db)
        .await
    }
}
