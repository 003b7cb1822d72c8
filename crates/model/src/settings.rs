//! People, tokens and sign-ins, as the settings page shows them.

use serde::{Deserialize, Serialize};

use crate::word::words;
use crate::{ActorKind, Role, Timestamp, TokenId};

words! {
    /// What a one-time link does.
    LinkPurpose {
        Setup = "setup",
        Invitation = "invitation",
        Reset = "reset",
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Member {
    pub email: String,
    pub role: Role,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TokenInfo {
    pub id: TokenId,
    pub kind: ActorKind,
    /// An agent's name or a person's address.
    pub holder: String,
    pub created_at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SignIn {
    /// Names the session. It cannot be used to enter it.
    pub id: String,
    pub created_at: Timestamp,
    pub is_current: bool,
}
