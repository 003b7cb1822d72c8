use kessai_model::{Heartbeat, LeaseId, Renewal, StateFormat, StateText};
use serde_json::json;

use super::KnownLease;
use crate::db::sql;
use crate::engine::compute;
use crate::reviews::journal;
use crate::vault::Contents;
use crate::{Actor, Conflict, Engine, Error, Result};

impl Engine {
    /// Renews a lease. With a state, also stores it as the point from which the run resumes.
    pub async fn heartbeat(&self, actor: &Actor, id: &LeaseId, beat: Heartbeat) -> Result<Renewal> {
        let mut checkpoint = None;
        if let Some(state) = beat.state {
            let lease = KnownLease::load(&self.db, actor, id).await?;
            lease.check_live(self.now())?;
            let run = lease.run;
            let find = sql!(
                "SELECT format FROM pauses WHERE run_id = $1 AND number = $2",
                &run.id,
                run.pauses
            );
            let (format,) = find.one(&self.db).await?;
            let (vault, bytes) = (self.vault().await?, state.literal().len());
            let seal = move || {
                check_checkpoint(format, &state)?;
                vault.seal(&run.id, Contents::Checkpoint, state.literal().as_bytes())
            };
            checkpoint = Some((compute(bytes, seal).await?, bytes));
        }

        let mut tx = self.db.begin().await?;
        let lease = KnownLease::load(&mut tx, actor, id).await?;
        lease.check_live(tx.now)?;
        let (run, (sealed, bytes)) = (lease.run, checkpoint.unzip());
        if let Some(sealed) = sealed {
            // A lease from a checkpoint has no decisions, so it could not replay that call.
            if journal::unfinished(&mut tx, &run).await?.open_tool().is_some() {
                return Err(Conflict::ExecutionOpen.into());
            }
            sql!(
                "UPDATE pauses SET checkpoint = $3 WHERE run_id = $1 AND number = $2",
                &run.id,
                run.pauses,
                sealed
            )
            .execute(&mut tx)
            .await?;
            tx.audit(
                actor,
                Some(&run.project),
                "run.checkpointed",
                &run.id,
                json!({ "lease": id }),
            );
        }
        sql!(
            "UPDATE runs SET lease_expires_at = $2, state_bytes = coalesce($3, state_bytes)
             WHERE id = $1",
            &run.id,
            tx.now + self.config.lease_ttl,
            bytes
        )
        .execute(&mut tx)
        .await?;
        tx.commit().await?;
        Ok(Renewal { ttl_seconds: self.config.lease_ttl.as_secs() })
    }
}

/// A checkpoint takes the place of a good state, so it passes the same checks.
fn check_checkpoint(format: StateFormat, state: &StateText) -> Result<()> {
    if format.is_sdk() {
        let read = kessai_runstate::read(&state.to_text())
            .map_err(|cause| Error::invalid("state", cause))?;
        if read.format != format {
            return Err(Error::invalid("state", format!("the run's states are `{format}`")));
        }
    }
    Ok(())
}
