use kessai_model::{ActorKind, Timestamp};
use serde::{Deserialize, Serialize};

use crate::crypto::{digest_of, sha256};

#[derive(Clone, Debug, Serialize, Deserialize, sqlx::FromRow)]
#[serde(deny_unknown_fields)]
pub struct AuditEntry {
    /// Counts from 1, without gaps.
    pub seq: i64,
    pub at: Timestamp,
    pub project: Option<String>,
    pub actor_kind: ActorKind,
    pub actor: String,
    /// Such as `review.approved`.
    pub action: String,
    /// The id of what was acted on.
    pub subject: String,
    /// The text of a JSON object.
    pub detail: String,
    pub salt: String,
    pub detail_digest: String,
    pub hash: String,
}

impl AuditEntry {
    pub(super) fn expected_detail_digest(&self) -> String {
        sha256([self.salt.as_bytes(), self.detail.as_bytes()].concat())
    }

    /// The first entry follows the empty string.
    pub(super) fn expected_hash(&self, previous_hash: &str) -> String {
        let Self { seq, at, project, actor_kind, actor, action, subject, detail_digest, .. } = self;
        digest_of(&(
            previous_hash,
            seq,
            at,
            project,
            actor_kind,
            actor,
            action,
            subject,
            detail_digest,
        ))
    }
}
