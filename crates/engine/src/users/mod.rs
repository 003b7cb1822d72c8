//! People, their passwords, and their roles in projects.

mod add;
mod links;
mod members;
mod password;
mod sign_in;
mod throttle;

use kessai_model::{ActorKind, Membership, Role, UserId};
pub use links::Link;
pub use password::Password;

use crate::db::{Tx, sql};
use crate::limits::check_name;
use crate::{Actor, Engine, Error, Result};

impl Engine {
    /// The person behind a session, with the roles that they hold now.
    pub async fn actor_for_user(&self, id: &UserId) -> Result<Actor> {
        self.actor_where("id", id.as_str()).await
    }

    pub(crate) async fn actor_for_email(&self, email: &str) -> Result<Actor> {
        self.actor_where("email", email).await
    }

    async fn actor_where(&self, column: &'static str, value: &str) -> Result<Actor> {
        let query = format!(
            "SELECT email, project, role FROM users JOIN memberships ON user_id = id
             WHERE {column} = $1 ORDER BY project"
        );
        let rows: Vec<(String, String, Role)> = sql!(query, value).all(&self.db).await?;
        let email = rows.first().ok_or(Error::Unauthenticated)?.0.clone();
        let memberships = rows.into_iter().map(|(_, project, role)| Membership { project, role });
        Ok(Actor::new(ActorKind::Person, email, memberships.collect()))
    }
}

/// Addresses are compared without regard to letter case or surrounding space.
pub(crate) fn normal_email(typed: &str) -> Result<String> {
    let email = typed.trim().to_lowercase();
    check_name("email", &email)?;
    let has_both_parts =
        email.split_once('@').is_some_and(|(name, host)| !name.is_empty() && !host.is_empty());
    if !has_both_parts || email.contains(' ') || kessai_model::reveal::has_hidden(&email) {
        return Err(Error::invalid("email", "is not an e-mail address"));
    }
    Ok(email)
}

pub(crate) async fn find_user(tx: &mut Tx, email: &str) -> Result<Option<UserId>> {
    let found = sql!("SELECT id FROM users WHERE email = $1", email).optional(tx).await?;
    Ok(found.map(|(id,)| id))
}

/// A project comes to exist with its first member or token.
pub(crate) async fn ensure_project(tx: &mut Tx, actor: &Actor, name: &str) -> Result<()> {
    let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_.".contains(c);
    if name.is_empty() || name.len() > 64 || !name.chars().all(allowed) {
        let rule = "must be 1 to 64 lower-case letters, digits, dots, hyphens or underscores";
        return Err(Error::invalid("project", rule));
    }
    let insert = sql!("INSERT INTO projects (name) VALUES ($1) ON CONFLICT DO NOTHING", name);
    if insert.execute(&mut *tx).await? == 1 {
        tx.audit(actor, Some(name), "project.created", name, serde_json::json!({}));
    }
    Ok(())
}
