//! Leases: a worker's exclusive right to advance a run. Every call checks the lease's id, which
//! fences out a worker that was thought dead.

mod finish;
mod give_back;
mod heartbeat;
mod settle;
mod start;
mod take;

use kessai_model::{LeaseId, Permission, ReviewId, Timestamp};

use crate::db::{On, Tx, sql};
use crate::reviews::StoredReview;
use crate::runs::{HEAD_COLUMNS, RunHead};
use crate::{Actor, Conflict, Error, Result};

/// A lease that was once handed out, with its run as it is now.
#[derive(sqlx::FromRow)]
struct KnownLease {
    #[sqlx(rename = "lease")]
    id: LeaseId,
    settlement_digest: Option<String>,
    #[sqlx(flatten)]
    run: RunHead,
}

impl KnownLease {
    async fn load<'a>(on: impl Into<On<'a>>, actor: &Actor, id: &LeaseId) -> Result<Self> {
        if !actor.is_runtime() {
            actor.project(None, Permission::Work)?;
        }
        let query = format!(
            "SELECT leases.id AS lease, settlement_digest, {HEAD_COLUMNS}
             FROM leases JOIN runs ON runs.id = run_id WHERE leases.id = $1"
        );
        let lease: Self = sql!(query, id).optional(on).await?.ok_or(Error::NotFound("lease"))?;
        actor.check(Permission::Work, &lease.run.project, "lease")?;
        if lease.run.is_built_in() != actor.is_runtime() {
            return Err(Error::NotFound("lease"));
        }
        Ok(lease)
    }

    fn check_live(&self, now: Timestamp) -> Result<()> {
        let is_current = self.run.lease_id.as_ref() == Some(&self.id);
        if is_current && self.run.lease_expires_at > Some(now) {
            Ok(())
        } else {
            Err(Conflict::LeaseLost.into())
        }
    }

    async fn review(&self, tx: &mut Tx, actor: &Actor, id: &ReviewId) -> Result<StoredReview> {
        let stored = StoredReview::load(tx, actor, Permission::Work, id).await?;
        if stored.review.run_id == self.run.id {
            Ok(stored)
        } else {
            Err(Error::NotFound("review"))
        }
    }
}
