//! One-time links, so that no admin ever chooses or sees another person's password.

use std::net::IpAddr;
use std::time::Duration;

use kessai_model::{LinkPurpose, Permission, Role, UserId};
use serde_json::json;

use super::add::insert_user;
use super::members::{check_role, grant_role};
use super::password::replace_password;
use super::{Password, find_user, normal_email};
use crate::crypto::{new_secret, sha256};
use crate::db::{On, Tx, sql};
use crate::tokens::revoke_tokens_of;
use crate::{Actor, DEFAULT_PROJECT, Engine, Error, Result};

const LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(sqlx::FromRow)]
pub struct Link {
    pub purpose: LinkPurpose,
    /// Absent for the first admin, who gives their own.
    pub email: Option<String>,
    pub project: String,
    role: Option<Role>,
    issuer: Option<String>,
}

impl Engine {
    /// The secret of a link that creates an admin, unless some project has one.
    pub async fn new_setup_link(&self) -> Result<Option<String>> {
        let mut tx = self.db.begin().await?;
        let admin = sql!("SELECT project FROM memberships WHERE role = 'admin' LIMIT 1");
        if admin.optional::<(String,)>(&mut tx).await?.is_some() {
            return Ok(None);
        }
        let (purpose, project) = (LinkPurpose::Setup, DEFAULT_PROJECT.into());
        let link = Link { purpose, email: None, project, role: Some(Role::Admin), issuer: None };
        link.issue(tx, &Actor::system()).await.map(Some)
    }

    /// The answer is the same whether or not the address has an account in another project.
    pub async fn invite(
        &self,
        actor: &Actor,
        email: &str,
        project: &str,
        role: Role,
    ) -> Result<String> {
        actor.check(Permission::Manage, project, "project")?;
        check_role(role)?;
        let (email, issuer) = (Some(normal_email(email)?), Some(actor.name().into()));
        let link = Link {
            purpose: LinkPurpose::Invitation,
            email,
            project: project.into(),
            role: Some(role),
            issuer,
        };
        link.issue(self.db.begin().await?, actor).await
    }

    pub async fn new_reset_link(
        &self,
        actor: &Actor,
        email: &str,
        project: &str,
    ) -> Result<String> {
        let (email, issuer) = (Some(normal_email(email)?), Some(actor.name().into()));
        let link = Link {
            purpose: LinkPurpose::Reset,
            email,
            project: project.into(),
            role: None,
            issuer,
        };
        self.check_issuer(&link, actor).await?;
        link.issue(self.db.begin().await?, actor).await
    }

    /// A link works only for as long as whoever made it could make it again.
    pub async fn link(&self, secret: &str) -> Result<Link> {
        let link = self.find_link(&self.db, secret).await?;
        if let Some(issuer) = &link.issuer {
            let may_issue =
                async { self.check_issuer(&link, &self.actor_for_email(issuer).await?).await };
            may_issue
                .await
                .map_err(|error| if matches!(error, Error::Database(_)) { error } else { SPENT })?;
        }
        Ok(link)
    }

    /// Uses a link up. Someone who is invited and has an account gives that account's password.
    pub async fn follow_link(
        &self,
        secret: &str,
        email: &str,
        password: Password,
        from: IpAddr,
    ) -> Result<UserId> {
        // Checked first as well, so that a stranger cannot make the server hash passwords.
        let link = self.link(secret).await?;
        let email = link.email.clone().map_or_else(|| normal_email(email), Ok)?;
        let is_joining =
            link.purpose == LinkPurpose::Invitation && self.has_a_project(&email).await?;
        let hash = match is_joining {
            true => self.sign_in(&email, password, from).await.map(|_| None)?,
            false => Some(password.hash().await?),
        };

        let (mut tx, person) = (self.db.begin().await?, Actor::person(email.clone()));
        self.find_link(&mut tx, secret).await?;
        sql!("DELETE FROM links WHERE hash = $1", sha256(secret)).execute(&mut tx).await?;
        let id = match (find_user(&mut tx, &email).await?, hash, link.role) {
            (Some(id), hash, role) if link.purpose != LinkPurpose::Setup => {
                let projects: Vec<(String,)> =
                    sql!("SELECT project FROM memberships WHERE user_id = $1", &id)
                        .all(&mut tx)
                        .await?;
                if let Some(hash) = hash {
                    // They may have joined a project while the password was being hashed.
                    if link.purpose == LinkPurpose::Invitation && !projects.is_empty() {
                        return Err(SPENT);
                    }
                    replace_password(&mut tx, &person, &id, hash).await?;
                    revoke_tokens_of(&mut tx, &person, &id, None).await?;
                }
                // A member keeps their role: changing it has rules of its own.
                if let Some(role) =
                    role.filter(|_| projects.iter().all(|(of,)| *of != link.project))
                {
                    grant_role(&mut tx, &person, &id, &email, &link.project, role).await?;
                }
                id
            }
            (_, Some(hash), Some(role)) => {
                insert_user(&mut tx, &person, &email, hash, &link.project, role).await?
            }
            _ => return Err(SPENT),
        };
        tx.audit(
            &person,
            Some(&link.project),
            "link.used",
            &id,
            json!({ "purpose": link.purpose, "issuer": link.issuer }),
        );
        tx.commit().await?;
        Ok(id)
    }

    async fn has_a_project(&self, email: &str) -> Result<bool> {
        match self.actor_for_email(email).await {
            Err(Error::Unauthenticated) => Ok(false),
            found => found.map(|_| true),
        }
    }

    /// A password opens every project of its owner, so resetting it takes an admin of them all.
    async fn check_issuer(&self, link: &Link, issuer: &Actor) -> Result<()> {
        issuer.check(Permission::Manage, &link.project, "project")?;
        let (LinkPurpose::Reset, Some(email)) = (link.purpose, &link.email) else { return Ok(()) };
        let owner = self.actor_for_email(email).await.map_err(|_| Error::NotFound("member"))?;
        owner.check(Permission::Read, &link.project, "member")?;
        let is_managed = |of: &kessai_model::Membership| {
            issuer.check(Permission::Manage, &of.project, "").is_ok()
        };
        if !owner.memberships().iter().all(is_managed) {
            return Err(Error::Forbidden(
                "they are also in a project that you do not manage".into(),
            ));
        }
        Ok(())
    }

    async fn find_link<'a>(&self, on: impl Into<On<'a>>, secret: &str) -> Result<Link> {
        let find = sql!(
            "SELECT * FROM links WHERE hash = $1 AND expires_at > $2",
            sha256(secret),
            self.now()
        );
        find.optional(on).await?.ok_or(SPENT)
    }
}

const SPENT: Error = Error::NotFound("link");

impl Link {
    /// A new link for a person takes the place of any earlier one of its kind.
    async fn issue(self, mut tx: Tx, actor: &Actor) -> Result<String> {
        let (secret, purpose) = (new_secret(), self.purpose.as_str());
        sql!(
            "DELETE FROM links WHERE purpose = $1 AND email = $2 AND project = $3",
            purpose,
            self.email.as_ref(),
            &self.project
        )
        .execute(&mut tx)
        .await?;
        sql!(
            "INSERT INTO links (hash, purpose, email, project, role, issuer, expires_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7)",
            sha256(&secret),
            purpose,
            self.email.as_ref(),
            &self.project,
            self.role,
            self.issuer,
            tx.now + LIFETIME
        )
        .execute(&mut tx)
        .await?;
        if let Some(email) = self.email {
            tx.audit(
                actor,
                Some(&self.project),
                "link.created",
                email,
                json!({ "purpose": purpose, "role": self.role }),
            );
        }
        tx.commit().await?;
        Ok(secret)
    }
}
