use kessai_model::{ActorKind, Decider, Membership, Permission, Role, TokenId};

use crate::{DEFAULT_PROJECT, Error, Result};

/// Someone whose identity has been checked. Only the engine makes one for a person or an agent.
#[derive(Clone, Debug)]
pub struct Actor {
    kind: ActorKind,
    name: String,
    memberships: Vec<Membership>,
    is_runtime: bool,
    /// The token that proved who this is, if one did.
    pub(crate) token: Option<TokenId>,
}

impl Actor {
    pub(crate) fn new(kind: ActorKind, name: String, memberships: Vec<Membership>) -> Self {
        Self { kind, name, memberships, is_runtime: false, token: None }
    }

    /// A name for the audit log, with no permissions.
    pub(crate) fn person(email: String) -> Self {
        Self::new(ActorKind::Person, email, Vec::new())
    }

    /// Whoever runs the command line. They manage access and read the audit log; they never decide.
    pub fn operator() -> Self {
        Self::new(ActorKind::Operator, "command line".into(), Vec::new())
    }

    /// The server's own worker. It works the built-in runs of every project, and no others.
    pub fn runtime() -> Self {
        Self {
            is_runtime: true,
            ..Self::new(ActorKind::Agent, "built-in runtime".into(), Vec::new())
        }
    }

    pub(crate) fn is_runtime(&self) -> bool {
        self.is_runtime
    }

    pub(crate) fn system() -> Self {
        Self::new(ActorKind::System, "kessai".into(), Vec::new())
    }

    pub(crate) fn deadline() -> Self {
        Self::new(ActorKind::Deadline, "deadline".into(), Vec::new())
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn memberships(&self) -> &[Membership] {
        &self.memberships
    }

    pub(crate) fn identity(&self) -> Decider {
        Decider { kind: self.kind, name: self.name.clone() }
    }

    /// Whether a run's `requested_by` names this actor.
    pub fn is(&self, requested_by: Option<&str>) -> bool {
        self.kind == ActorKind::Person
            && requested_by.is_some_and(|name| name.trim().to_lowercase() == self.name)
    }

    /// The project that was asked for or else the actor's own, if the permission holds there.
    pub fn project(&self, asked: Option<&str>, permission: Permission) -> Result<String> {
        let mut projects = self.memberships.iter().map(|membership| &*membership.project);
        let own = projects.clone().find(|name| *name == DEFAULT_PROJECT).or(projects.next());
        let project = asked.or(own).ok_or(Error::NotFound("project"))?;
        self.check(permission, project, "project")?;
        Ok(project.to_owned())
    }

    /// Checks a permission on a `thing` of a project. To an outsider, the thing does not exist.
    pub(crate) fn check(
        &self,
        permission: Permission,
        project: &str,
        thing: &'static str,
    ) -> Result<()> {
        if self.is_runtime && matches!(permission, Permission::Read | Permission::Work) {
            return Ok(());
        }
        if self.kind == ActorKind::Operator {
            let allowed = matches!(permission, Permission::Manage | Permission::Audit);
            return allowed.then_some(()).ok_or_else(|| forbidden("the command line", permission));
        }
        match self.memberships.iter().find(|membership| membership.project == project) {
            None => Err(Error::NotFound(thing)),
            Some(Membership { role, .. }) if role.allows(permission) => Ok(()),
            Some(Membership { role: Role::Agent, .. }) => {
                Err(forbidden("an agent token", permission))
            }
            Some(Membership { role, .. }) => {
                Err(forbidden(&format!("the {role} role"), permission))
            }
        }
    }

    /// For what reaches across projects.
    pub(crate) fn check_operator(&self) -> Result<()> {
        match self.kind {
            ActorKind::Operator => Ok(()),
            _ => Err(Error::Forbidden("only the command line can do this".into())),
        }
    }
}

fn forbidden(who: &str, permission: Permission) -> Error {
    let act = match permission {
        Permission::Read => "read runs",
        Permission::Work => "park or work runs; that takes an agent token",
        Permission::Start => "start runs",
        Permission::Decide => "decide",
        Permission::Steer => "cancel or retry runs",
        Permission::Audit => "read the audit log",
        Permission::Manage => "manage members or tokens",
    };
    Error::Forbidden(format!("{who} cannot {act}"))
}
