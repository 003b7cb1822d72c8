//! Who may do what.

use serde::{Deserialize, Serialize};

use crate::word::words;

words! {
    /// What someone is in one project.
    Role {
        Reviewer = "reviewer",
        Lead = "lead",
        Auditor = "auditor",
        Admin = "admin",
        /// Held by agent tokens only.
        Agent = "agent",
    }
}

words! {
    /// The kinds of actor that decisions and the audit log name.
    ActorKind {
        Person = "person",
        Agent = "agent",
        /// A review that nobody decided in time.
        Deadline = "deadline",
        /// Kessai's own timers.
        System = "system",
        /// Whoever runs the `kessai` command with access to the database.
        Operator = "operator",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Permission {
    /// See runs and reviews.
    Read,
    /// Park runs and hold leases. Leases carry states, so no person has this.
    Work,
    /// Start a built-in workflow.
    Start,
    /// Approve, reject, and resolve unknown outcomes.
    Decide,
    /// Cancel and retry runs.
    Steer,
    /// Read the audit log.
    Audit,
    /// Change members and tokens.
    Manage,
}

impl Role {
    pub fn allows(self, permission: Permission) -> bool {
        match permission {
            Permission::Read => true,
            Permission::Work => self == Self::Agent,
            Permission::Start => matches!(self, Self::Agent | Self::Lead | Self::Admin),
            Permission::Decide => matches!(self, Self::Reviewer | Self::Lead | Self::Admin),
            Permission::Steer => self != Self::Auditor,
            Permission::Audit => matches!(self, Self::Lead | Self::Auditor | Self::Admin),
            Permission::Manage => self == Self::Admin,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Membership {
    pub project: String,
    pub role: Role,
}
