use kessai_model::{ActorKind, Membership, Role, TokenId};

use crate::crypto::sha256;
use crate::db::{Tx, sql};
use crate::{Actor, Engine, Error, Result};

/// A token's id and project, and either its agent or its user's address and role.
type Holder = (TokenId, String, Option<String>, Option<String>, Option<Role>);

impl Engine {
    /// A person's token has the role that they hold in its project now.
    pub async fn actor_for_token(&self, token: &str) -> Result<Actor> {
        let found: Option<Holder> = sql!(
            "SELECT t.id, t.project, t.agent, u.email, m.role FROM tokens t
             LEFT JOIN users u ON u.id = t.user_id
             LEFT JOIN memberships m ON m.user_id = t.user_id AND m.project = t.project
             WHERE t.hash = $1 AND t.revoked_at IS NULL",
            sha256(token)
        )
        .optional(&self.db)
        .await?;
        let (id, project, agent, email, role) = found.ok_or(Error::Unauthenticated)?;
        let (kind, name, role) = match (agent, email.zip(role)) {
            (Some(agent), _) => (ActorKind::Agent, agent, Role::Agent),
            (None, Some((email, role))) => (ActorKind::Person, email, role),
            (None, None) => return Err(Error::Unauthenticated),
        };
        let mut actor = Actor::new(kind, name, vec![Membership { project, role }]);
        actor.token = Some(id);
        Ok(actor)
    }
}

/// For a request that has waited since it was authenticated.
pub async fn check_not_revoked(tx: &mut Tx, actor: &Actor) -> Result<()> {
    let Some(id) = &actor.token else { return Ok(()) };
    let live = sql!("SELECT id FROM tokens WHERE id = $1 AND revoked_at IS NULL", id);
    live.optional::<(TokenId,)>(tx).await?.map(drop).ok_or(Error::Unauthenticated)
}
