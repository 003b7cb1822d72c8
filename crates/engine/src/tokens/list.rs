use kessai_model::{Permission, TokenInfo};

use crate::db::sql;
use crate::{Actor, Engine, Result};

impl Engine {
    /// Tokens that have not been revoked, oldest first: all of a project's for its admin, and
    /// otherwise the actor's own.
    pub async fn tokens(&self, actor: &Actor, project: &str) -> Result<Vec<TokenInfo>> {
        let sees_all = actor.check(Permission::Manage, project, "project").is_ok();
        let list = sql!(
            "SELECT t.id, CASE WHEN t.agent IS NULL THEN 'person' ELSE 'agent' END,
                 coalesce(t.agent, u.email), t.created_at
             FROM tokens t LEFT JOIN users u ON u.id = t.user_id
             WHERE t.project = $1 AND t.revoked_at IS NULL AND ($2 OR u.email = $3) ORDER BY t.id",
            project,
            sees_all,
            actor.name()
        );
        let rows = list.all(&self.db).await?.into_iter();
        Ok(rows
            .map(|(id, kind, holder, created_at)| TokenInfo { id, kind, holder, created_at })
            .collect())
    }
}
