//! One stored state of a run, with its reviews.

use std::time::Duration;

use kessai_model::{CallInput, GuardrailResult, Review, RunId, StateFormat, StateText, Transcript};

use super::intake::{annotated_calls, canonical_guardrails, listed_calls, opaque_calls};
use super::{RunHead, seal_transcript};
use crate::db::{Tx, sql};
use crate::engine::compute;
use crate::limits::refuse_unused;
use crate::reviews::{NewReview, open_reviews};
use crate::vault::{Contents, Vault};
use crate::{Actor, Engine, Error, Result};

pub struct PauseInput {
    pub state: Option<StateText>,
    pub format: Option<StateFormat>,
    pub calls: Option<Vec<CallInput>>,
    pub guardrails: Option<Vec<GuardrailResult>>,
    pub transcript: Option<Transcript>,
    /// Such a state says which programs to run, so only the runtime itself may send one.
    pub is_built_in: bool,
}

/// A pause that is read, checked and encrypted, so that storing it is quick.
pub struct Pause {
    format: StateFormat,
    pub state_bytes: i64,
    sealed_state: Vec<u8>,
    sealed_transcript: Option<Vec<u8>>,
    reviews: Vec<NewReview>,
    pub guardrails: Vec<GuardrailResult>,
}

impl Pause {
    pub fn prepare(vault: &Vault, run: &RunId, input: PauseInput) -> Result<Self> {
        let state = input.state.ok_or_else(|| Error::invalid("state", "is required"))?;
        let inputs = input.calls.unwrap_or_default();
        let (format, calls, mut guardrails, transcript) = match input.format {
            _ if input.is_built_in => {
                (StateFormat::BuiltIn, listed_calls(inputs)?, vec![], input.transcript)
            }
            Some(StateFormat::Opaque) => {
                (StateFormat::Opaque, opaque_calls(inputs)?, vec![], input.transcript)
            }
            Some(StateFormat::BuiltIn) => {
                return Err(Error::invalid(
                    "format",
                    "`built-in` is the server's own; start such a run with `input`",
                ));
            }
            claimed => {
                refuse_unused(&[("transcript", input.transcript.is_some())], "an SDK's state")?;
                let read = kessai_runstate::read_pause(&state.to_text())
                    .map_err(|cause| Error::invalid("state", cause))?;
                if claimed.is_some_and(|claimed| claimed != read.format) {
                    return Err(Error::invalid(
                        "format",
                        format!("the state is `{}`", read.format),
                    ));
                }
                let calls = annotated_calls(read.calls, inputs)?;
                (read.format, calls, read.guardrails, Some(read.transcript))
            }
        };
        let of_calls = calls.iter().flat_map(|call| call.guardrails.clone()).collect();
        for reported in [canonical_guardrails(input.guardrails)?, of_calls] {
            guardrails.extend(GuardrailResult::without(reported, &guardrails));
        }

        // A result about one call does not flag the others.
        let tripped = |results: &[GuardrailResult]| results.iter().filter(|of| of.tripped).count();
        let run_is_flagged =
            tripped(&guardrails) > calls.iter().map(|call| tripped(&call.guardrails)).sum();
        Ok(Self {
            format,
            state_bytes: state.literal().len() as i64,
            sealed_state: vault.seal(run, Contents::State, state.literal().as_bytes())?,
            sealed_transcript: seal_transcript(vault, run, transcript)?,
            reviews: calls
                .into_iter()
                .map(|call| NewReview::new(call, format, run_is_flagged))
                .collect(),
            guardrails,
        })
    }

    /// Pause 0, from which a built-in run begins.
    pub fn beginning(vault: &Vault, run: &RunId, state: &StateText) -> Result<Self> {
        Ok(Self {
            format: StateFormat::BuiltIn,
            state_bytes: state.literal().len() as i64,
            sealed_state: vault.seal(run, Contents::State, state.literal().as_bytes())?,
            sealed_transcript: None,
            reviews: Vec::new(),
            guardrails: Vec::new(),
        })
    }

    /// Stores this as pause number `run.pauses`.
    pub async fn store(
        self,
        tx: &mut Tx,
        actor: &Actor,
        run: &RunHead,
        deadline: Duration,
    ) -> Result<Vec<Review>> {
        sql!(
            "INSERT INTO pauses (run_id, number, format, transcript, state)
             VALUES ($1, $2, $3, $4, $5)",
            &run.id,
            run.pauses,
            self.format,
            self.sealed_transcript,
            self.sealed_state
        )
        .execute(&mut *tx)
        .await?;
        open_reviews(tx, actor, run, self.reviews, deadline).await
    }
}

/// The state that a run resumes from.
pub struct SavedState {
    pub format: StateFormat,
    pub state: StateText,
    pub is_checkpoint: bool,
}

impl Engine {
    pub(crate) async fn saved_state(&self, run: &RunHead) -> Result<SavedState> {
        let (format, is_checkpoint, sealed): (StateFormat, bool, Vec<u8>) = sql!(
            "SELECT format, checkpoint IS NOT NULL, coalesce(checkpoint, state) FROM pauses
             WHERE run_id = $1 AND number = $2",
            &run.id,
            run.pauses
        )
        .one(&self.db)
        .await?;
        let (vault, id) = (self.vault().await?, run.id.clone());
        compute(run.state_bytes as usize, move || {
            let contents = if is_checkpoint { Contents::Checkpoint } else { Contents::State };
            let literal = vault.open(&id, contents, sealed)?;
            let state = serde_json::from_slice(&literal).map_err(Error::internal)?;
            Ok(SavedState { format, state, is_checkpoint })
        })
        .await
    }
}
