use kessai_model::{ActorKind, Membership, Role};

use crate::crypto::sha256;
use crate::db::sql;
use crate::{Actor, Engine, Error, Result};

/// A token's project, and either its agent or its user's address and role.
type Holder = (String, Option<String>, Option<String>, Option<Role>);

impl Engine {
    /// A person's token has the role that they hold in its project now.
    pub async fn actor_for_token(&self, token: &str) -> Result<Actor> {
        let found: Option<Holder> = sql!(
            "SELECT t.project, t.agent, u.email, m.role FROM tokens t
             LEFT JOIN users u ON u.id = t.user_id
             LEFT JOIN memberships m ON m.user_id = t.user_id AND m.project = t.project
             WHERE t.hash = $1 AND t.revoked_at IS NULL",
            sha256(token)
        )
        .optional(&self.db)
        .await?;
        let (kind, name, project, role) = match found {
            Some((project, Some(agent), ..)) => (ActorKind::Agent, agent, project, Role::Agent),
            Some((project, _, Some(email), Some(role))) => {
                (ActorKind::Person, email, project, role)
            }
            _ => return Err(Error::Unauthenticated),
        };
        Ok(Actor::new(kind, name, vec![Membership { project, role }]))
    }
}
