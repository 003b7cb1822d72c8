use kessai_model::{LeaseId, Outcome, Run, RunStatus, Settlement};

use super::KnownLease;
use super::give_back::stick_mid_call;
use crate::crypto::digest_of;
use crate::db::sql;
use crate::engine::compute;
use crate::limits::refuse_unused;
use crate::reviews::journal;
use crate::runs::{
    Move, Pause, PauseInput, RunHead, canonical_guardrails, seal_transcript, tripwire,
};
use crate::vault::Vault;
use crate::{Actor, Engine, Error, Result};

/// A checked settlement, ready to be stored.
struct Ending {
    digest: String,
    next: RunStatus,
    with: Move,
    pause: Option<Pause>,
}

impl Engine {
    /// Ends a lease with what became of its run.
    pub async fn settle(&self, actor: &Actor, id: &LeaseId, settlement: Settlement) -> Result<Run> {
        let sealing = match settlement.outcome == Outcome::Paused || settlement.transcript.is_some()
        {
            true => Some((self.vault().await?, KnownLease::load(&self.db, actor, id).await?.run)),
            false => None,
        };
        let size = settlement.state.as_ref().map_or(0, |state| state.literal().len())
            + settlement.calls.iter().flatten().map(|call| call.bytes()).sum::<usize>();
        let Ending { digest, next, with, pause } =
            compute(size, move || Ending::new(settlement, sealing)).await?;

        let mut tx = self.db.begin().await?;
        let mut lease = KnownLease::load(&mut tx, actor, id).await?;
        if lease.settlement_digest.as_ref() != Some(&digest) {
            lease.check_live(tx.now)?;
            sql!("UPDATE leases SET settlement_digest = $2 WHERE id = $1", id, digest)
                .execute(&mut tx)
                .await?;
            let run = &mut lease.run;
            let unfinished = journal::unfinished(&mut tx, run).await?;
            if unfinished.open_tool().is_some() {
                stick_mid_call(&mut tx, actor, run, &unfinished, with).await?;
            } else if next == RunStatus::Ready {
                self.offer_again(&mut tx, actor, run, with).await?;
            } else {
                unfinished.mark_unstarted_as_not_run(&mut tx, actor).await?;
                if let Some(pause) = &pause {
                    (run.pauses, run.state_bytes, run.attempts) =
                        (run.pauses + 1, pause.state_bytes, 0);
                }
                run.move_to(&mut tx, actor, next, with).await?;
                if let Some(pause) = pause {
                    pause.store(&mut tx, actor, run, self.config.deadline).await?;
                }
            }
        }
        tx.commit().await?;
        self.run(actor, &lease.run.id).await
    }
}

impl Ending {
    /// `sealing` is given if there is a state or a transcript to encrypt.
    fn new(settlement: Settlement, sealing: Option<(Vault, RunHead)>) -> Result<Self> {
        let digest = digest_of(&settlement);
        let Settlement { outcome, output, state, format, calls, guardrails, transcript, reason } =
            settlement;
        let is = |expected| outcome == expected;
        let unused = [
            ("output", output.is_some() && !is(Outcome::Completed)),
            ("state", state.is_some() && !is(Outcome::Paused)),
            ("format", format.is_some() && !is(Outcome::Paused)),
            ("calls", calls.is_some() && !is(Outcome::Paused)),
            ("reason", reason.is_some() && (is(Outcome::Completed) || is(Outcome::Paused))),
        ];
        refuse_unused(&unused, &format!("the outcome `{outcome}`"))?;
        if is(Outcome::Failed) && reason.is_none() {
            return Err(Error::invalid("reason", "is required with the outcome `failed`"));
        }

        let (guardrails, pause, sealed_transcript) = match sealing {
            Some((vault, run)) if is(Outcome::Paused) => {
                let is_built_in = run.is_built_in();
                let input =
                    PauseInput { state, format, calls, guardrails, transcript, is_built_in };
                let mut pause = Pause::prepare(&vault, &run.id, input)?;
                (std::mem::take(&mut pause.guardrails), Some(pause), None)
            }
            sealing => {
                let sealed =
                    sealing.map(|(vault, run)| seal_transcript(&vault, &run.id, transcript));
                let guardrails = if is(Outcome::Blocked) {
                    tripwire(guardrails)
                } else {
                    canonical_guardrails(guardrails)
                };
                (guardrails?, None, sealed.transpose()?.flatten())
            }
        };
        let next = match outcome {
            Outcome::Completed => RunStatus::Completed,
            Outcome::Paused => RunStatus::Paused,
            Outcome::Blocked => RunStatus::Blocked,
            Outcome::Failed => RunStatus::Failed,
            Outcome::Released => RunStatus::Ready,
        };
        Ok(Self {
            digest,
            next,
            with: Move { reason, output, guardrails, sealed_transcript, ..Move::default() },
            pause,
        })
    }
}
