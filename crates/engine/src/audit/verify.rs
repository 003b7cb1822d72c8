use super::AuditEntry;
use crate::db::sql;
use crate::{Actor, Engine, Result};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("audit entry {seq} {cause}")]
pub struct BrokenChain {
    pub seq: i64,
    pub cause: &'static str,
}

/// Checks entries one at a time, from the first.
#[derive(Debug, Default)]
pub struct ChainVerifier {
    entries: i64,
    head: String,
}

impl ChainVerifier {
    pub fn push(&mut self, entry: &AuditEntry) -> Result<(), BrokenChain> {
        let broken = |cause| Err(BrokenChain { seq: self.entries + 1, cause });
        if entry.seq != self.entries + 1 {
            return broken("is missing or out of place");
        }
        if entry.detail_digest != entry.expected_detail_digest() {
            return broken("has details that were changed");
        }
        if entry.hash != entry.expected_hash(&self.head) {
            return broken("does not match its hash");
        }
        self.entries = entry.seq;
        self.head.clone_from(&entry.hash);
        Ok(())
    }

    pub fn entries(&self) -> i64 {
        self.entries
    }

    /// The hash of the last entry, which stands for all of them.
    pub fn head(&self) -> &str {
        &self.head
    }
}

impl Engine {
    /// The next entries of the whole installation's chain; none at its end.
    pub async fn audit_entries(&self, actor: &Actor, after_seq: i64) -> Result<Vec<AuditEntry>> {
        actor.check_operator()?;
        sql!("SELECT * FROM audit WHERE seq > $1 ORDER BY seq LIMIT 2000", after_seq)
            .all(&self.db)
            .await
    }
}
