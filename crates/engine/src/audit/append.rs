use std::fmt::Display;

use serde_json::Value;

use super::AuditEntry;
use crate::crypto::random;
use crate::db::{Connection, Tx, insert_rows, sql};
use crate::{Actor, Result};

/// An entry that does not have its place in the chain yet.
pub struct Event(AuditEntry);

impl Tx {
    /// Records what this operation did. Put digests in `detail`, not states or outputs.
    pub fn audit(
        &mut self,
        actor: &Actor,
        project: Option<&str>,
        action: impl Display,
        subject: impl Display,
        detail: Value,
    ) {
        let by = actor.identity();
        self.events.push(Event(AuditEntry {
            seq: 0,
            at: self.now,
            project: project.map(str::to_owned),
            actor_kind: by.kind,
            actor: by.name,
            action: action.to_string(),
            subject: subject.to_string(),
            detail: detail.to_string(),
            salt: hex::encode(random::<16>()),
            detail_digest: String::new(),
            hash: String::new(),
        }));
    }
}

pub async fn append(connection: &mut Connection, events: Vec<Event>) -> Result<()> {
    if events.is_empty() {
        return Ok(());
    }
    let head = sql!("SELECT seq, hash FROM audit ORDER BY seq DESC LIMIT 1");
    let (mut seq, mut hash): (i64, String) =
        head.optional(&mut *connection).await?.unwrap_or_default();

    let mut rows = Vec::new();
    for Event(mut entry) in events {
        seq += 1;
        entry.seq = seq;
        entry.detail_digest = entry.expected_detail_digest();
        hash = entry.expected_hash(&hash);
        rows.push(vec![
            entry.seq.into(),
            entry.at.into(),
            entry.project.into(),
            entry.actor_kind.into(),
            entry.actor.into(),
            entry.action.into(),
            entry.subject.into(),
            entry.detail.into(),
            entry.salt.into(),
            entry.detail_digest.into(),
            (&hash).into(),
        ]);
    }
    let into = "audit (seq, at, project, actor_kind, actor, action, subject, detail, salt, \
                detail_digest, hash)";
    insert_rows(connection, into, rows).await
}
