use std::time::Duration;

use kessai_model::{
    Json, Lease, LeaseDecision, LeaseId, LeaseRequest, Permission, Review, RunStatus, StateText,
    Verdict,
};
use tokio::time::Instant;

use super::KnownLease;
use crate::crypto::next_id;
use crate::db::{insert_rows, sql};
use crate::engine::compute;
use crate::limits::{self, LEASED_BYTES_PER_REQUEST, LEASES_PER_REQUEST};
use crate::reviews::reviews_of;
use crate::runs::{HEAD_COLUMNS, Move, RunHead};
use crate::tokens::check_not_revoked;
use crate::wake::Topic;
use crate::workflows::Worker;
use crate::{Actor, Engine, Error, Result};

struct Wanted {
    queue: Topic,
    max: usize,
    /// Absent for the built-in runtime, which is there for as long as the server is.
    worker: Option<Worker>,
}

/// A run that has just been leased.
#[derive(sqlx::FromRow)]
struct Claimed {
    #[sqlx(flatten)]
    run: RunHead,
    metadata: Json,
}

impl Engine {
    /// Leases ready runs, longest waiting first. With none ready, waits for one.
    pub async fn take_leases(&self, actor: &Actor, request: LeaseRequest) -> Result<Vec<Lease>> {
        let project = actor.project(None, Permission::Work)?;
        limits::check_name("workflow", &request.workflow)?;
        let version = limits::optional_name("version", request.version)?.unwrap_or_default();
        let wanted = Wanted {
            queue: Topic::queue(&project, &request.workflow, &version),
            max: limits::count("max", request.max, 1, LEASES_PER_REQUEST)?,
            worker: Some(Worker { project, workflow: request.workflow, version }),
        };
        self.wait_for_leases(actor, wanted, limits::wait(request.wait)?).await
    }

    /// The same for [`Actor::runtime`], over the built-in runs of all projects and versions.
    pub async fn take_built_in_leases(&self, max: usize, wait: Duration) -> Result<Vec<Lease>> {
        let wanted = Wanted { queue: Topic::built_in(), max, worker: None };
        self.wait_for_leases(&Actor::runtime(), wanted, wait).await
    }

    async fn wait_for_leases(
        &self,
        actor: &Actor,
        wanted: Wanted,
        wait: Duration,
    ) -> Result<Vec<Lease>> {
        let until = Instant::now() + wait;
        let arrivals = self.wakeups.subscribe(wanted.queue.clone());
        loop {
            let arrival = arrivals.next(until);
            let mut leases = Vec::new();
            for (id, claimed) in self.claim(actor, &wanted).await? {
                match self.fill_lease(&id, claimed).await {
                    Ok(lease) => leases.push(lease),
                    // One damaged state must not keep the others from their workers.
                    Err(Error::Internal(cause)) => self.give_up(actor, &id, cause).await?,
                    Err(other) => return Err(other),
                }
            }
            if !leases.is_empty() || !arrival.await {
                return Ok(leases);
            }
        }
    }

    async fn claim(&self, actor: &Actor, wanted: &Wanted) -> Result<Vec<(LeaseId, Claimed)>> {
        let mut tx = self.db.begin().await?;
        let query = format!(
            "SELECT {HEAD_COLUMNS}, metadata FROM runs
             WHERE queue = $1 AND ready_at <= $2 ORDER BY ready_at LIMIT $3"
        );
        let Wanted { queue, max, worker } = wanted;
        let ready: Vec<Claimed> = sql!(query, &queue.0, tx.now, max + 1).all(&mut tx).await?;
        // A worker that gets a lease is known to be there by that lease.
        if let Some(worker) = worker.as_ref().filter(|_| ready.is_empty()) {
            worker.mark_seen(&mut tx, queue).await?;
        }

        // The wake-up that this request used goes to the next worker.
        if !ready.is_empty()
            && let Err(error) = check_not_revoked(&mut tx, actor).await
        {
            self.wakeups.wake(queue);
            return Err(error);
        }

        let (mut leased, mut bytes) = (Vec::new(), 0);
        for mut claimed in ready {
            if leased.len() == *max || bytes >= LEASED_BYTES_PER_REQUEST {
                // What this worker leaves is for the next one.
                tx.wake(queue.clone());
                break;
            }
            let (id, run) = (LeaseId::from_bits(next_id()), &mut claimed.run);
            run.lease_id = Some(id.clone());
            run.lease_expires_at = Some(tx.now + self.config.lease_ttl);
            run.move_to(&mut tx, actor, RunStatus::Running, Move::default()).await?;
            bytes += run.state_bytes;
            leased.push((id, claimed));
        }
        let rows = leased.iter().map(|(id, claimed)| vec![id.into(), (&claimed.run.id).into()]);
        insert_rows(tx.connection(), "leases (id, run_id)", rows.collect()).await?;
        tx.commit().await?;
        Ok(leased)
    }

    async fn fill_lease(&self, id: &LeaseId, Claimed { run, metadata }: Claimed) -> Result<Lease> {
        let (saved, reviews) = tokio::try_join!(
            self.saved_state(&run),
            reviews_of(&self.db, &run.id, run.pauses..=run.pauses)
        )?;
        let reviews = if saved.is_checkpoint { Vec::new() } else { reviews };
        let decisions: Vec<_> = reviews.into_iter().map(lease_decision).collect();
        let (format, mut state) = (saved.format, saved.state);

        if format.is_sdk() && decisions.iter().any(|decision| decision.edited) {
            let decisions = decisions.clone();
            state = compute(state.literal().len(), move || with_edits(&state, &decisions)).await?;
        }
        let ttl_seconds = self.config.lease_ttl.as_secs();
        Ok(Lease {
            id: id.clone(),
            run_id: run.id,
            ttl_seconds,
            format,
            state,
            metadata,
            decisions,
        })
    }

    async fn give_up(&self, actor: &Actor, id: &LeaseId, cause: String) -> Result<()> {
        let mut tx = self.db.begin().await?;
        let mut lease = KnownLease::load(&mut tx, actor, id).await?;
        if lease.check_live(tx.now).is_ok() {
            let reason = Move::because(format!("Its state cannot be handed to a worker: {cause}."));
            lease.run.move_to(&mut tx, &Actor::system(), RunStatus::Stuck, reason).await?;
        }
        tx.commit().await
    }
}

fn lease_decision(review: Review) -> LeaseDecision {
    let arguments = review.approved_arguments().to_owned();
    let decision = review.decision;
    LeaseDecision {
        review_id: review.id,
        call_id: review.call_id,
        agent: review.agent,
        tool: review.tool,
        kind: review.kind,
        verdict: decision.as_ref().map_or(Verdict::Reject, |decision| decision.verdict),
        arguments,
        edited: decision.as_ref().is_some_and(|decision| decision.arguments.is_some()),
        message: decision.and_then(|decision| decision.message),
    }
}

fn with_edits(state: &StateText, decisions: &[LeaseDecision]) -> Result<StateText> {
    let edited = decisions.iter().enumerate().filter(|(_, decision)| decision.edited);
    let edits: Vec<_> = edited.map(|(index, decision)| (index, &*decision.arguments)).collect();
    Ok(StateText::new(&kessai_runstate::edit(&state.to_text(), &edits).map_err(Error::internal)?))
}
