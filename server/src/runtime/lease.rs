//! One lease, from its state to its settlement.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use kessai_agents::models::ModelError;
use kessai_agents::{BoxError, CancellationToken, Decision, Event, Host, RunError, RunState};
use kessai_engine::{Actor, BuiltInState, Engine, Error, LiveFeed, Position};
use kessai_model::{
    ArgumentsText, Heartbeat, Json, Lease, LeaseId, Outcome, Settlement, StartAnswer, StartRequest,
    StateText, ToolResult, Verdict,
};
use serde_json::Value;

use super::Catalogue;

/// The engine's answers are repeatable, so a database that is briefly away costs no outcome.
const PAUSES_BETWEEN_TRIES: [u64; 7] = [100, 500, 1000, 2000, 4000, 8000, 16_000];

pub async fn work(
    engine: Engine,
    catalogue: Arc<dyn Catalogue>,
    lease: Lease,
    stop: CancellationToken,
) {
    let actor = Actor::runtime();
    let heartbeats = async {
        loop {
            tokio::time::sleep(Duration::from_secs(lease.ttl_seconds) / 3).await;
            if let Err(Error::Conflict(_)) =
                engine.heartbeat(&actor, &lease.id, Heartbeat::default()).await
            {
                return;
            }
        }
    };
    let cancellation = async {
        let ended = || engine.wait_for_run(&actor, &lease.run_id, Some(60.0), None);
        while !ended().await.is_ok_and(|run| run.status.has_ended()) {
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    };
    let watch = async {
        tokio::select! { () = heartbeats => {}, () = cancellation => {} }
        stop.cancel();
        std::future::pending().await
    };
    let run = async {
        let (settlement, _feed) = match advance(&engine, &*catalogue, &lease, &stop).await {
            Ok((settlement, feed)) => (settlement, Some(feed)),
            Err(error) => {
                (because(Outcome::Released, format!("It cannot be resumed: {error:#}")), None)
            }
        };
        match persist(|| engine.settle(&actor, &lease.id, settlement.clone())).await {
            // Such as a reply with more calls than a pause may hold.
            Err(error @ Error::Invalid { .. }) => {
                let failure =
                    because(Outcome::Failed, format!("Its outcome cannot be stored: {error}"));
                engine.settle(&actor, &lease.id, failure).await
            }
            Err(lost @ Error::Conflict(_)) => {
                engine.keep_transcript_of_cancelled(&lease.run_id, settlement.transcript).await?;
                Err(lost)
            }
            outcome => outcome,
        }
    };
    let outcome = tokio::select! { outcome = run => outcome, never = watch => never };
    match outcome {
        Ok(_) | Err(Error::Conflict(_)) => {}
        Err(error) => {
            tracing::warn!(run = %lease.run_id, %error, "could not settle; the lease will lapse")
        }
    }
}

async fn advance(
    engine: &Engine,
    catalogue: &dyn Catalogue,
    lease: &Lease,
    stop: &CancellationToken,
) -> Result<(Settlement, LiveFeed)> {
    let BuiltInState { definition, position } = serde_json::from_str(&lease.state.to_text())?;
    let workflow = catalogue.build(&definition).await.context("its workflow cannot be built")?;
    let mut state = match position {
        Position::Saved(json) => RunState::from_json(json.as_str())?,
        Position::Input(input) => RunState::new(input)
            .with_context(serde_json::from_str(lease.metadata.as_str()).context("metadata")?),
    };
    let interruptions = state.interruptions();
    // A checkpoint holds its own decisions.
    ensure!(
        [0, interruptions.len()].contains(&lease.decisions.len()),
        "its decisions do not match its state"
    );
    for (interruption, decided) in interruptions.iter().zip(&lease.decisions) {
        let decision = Decision {
            is_approved: decided.verdict == Verdict::Approve,
            edit: decided.edited.then(|| decided.arguments.clone()),
            message: decided.message.clone(),
            ticket: Some(decided.review_id.to_string()),
        };
        state.decide(interruption, decision)?;
    }

    let feed = engine.open_feed(&lease.run_id, state.transcript().to_vec());
    let journal = Journal { engine, actor: Actor::runtime(), lease: &lease.id, definition, feed };
    let outcome = workflow.advance(&mut state, &journal, stop).await;
    let settlement = journal.settlement(outcome, &state);
    if settlement.outcome == Outcome::Released {
        // So that the next attempt repeats nothing. It is refused if a call is open or the lease lost.
        let _ = journal.checkpoint(&state).await;
    }
    Ok((settlement, journal.feed))
}

fn because(outcome: Outcome, reason: String) -> Settlement {
    Settlement { reason: Some(reason), ..Settlement::new(outcome) }
}

async fn persist<T, F: Future<Output = Result<T, Error>>>(
    attempt: impl Fn() -> F,
) -> Result<T, Error> {
    for pause in PAUSES_BETWEEN_TRIES {
        match attempt().await {
            Err(Error::Database(_)) => tokio::time::sleep(Duration::from_millis(pause)).await,
            outcome => return outcome,
        }
    }
    attempt().await
}

struct Journal<'a> {
    engine: &'a Engine,
    actor: Actor,
    lease: &'a LeaseId,
    definition: String,
    feed: LiveFeed,
}

impl Journal<'_> {
    fn saved(&self, state: &RunState) -> StateText {
        let json = Json::parse(state.to_json()).expect("a state is JSON");
        BuiltInState { definition: self.definition.clone(), position: Position::Saved(json) }
            .to_state()
    }

    fn settlement(&self, outcome: Result<Option<Value>, RunError>, state: &RunState) -> Settlement {
        let settlement = match outcome {
            Ok(Some(output)) => Settlement {
                output: Some(Json::from_value(&output)),
                ..Settlement::new(Outcome::Completed)
            },
            Ok(None) => Settlement {
                state: Some(self.saved(state)),
                calls: Some(
                    state.interruptions().into_iter().map(|held| held.call.into()).collect(),
                ),
                ..Settlement::new(Outcome::Paused)
            },
            Err(RunError::Tripwire(_)) => Settlement::new(Outcome::Blocked),
            Err(RunError::Cancelled) => {
                because(Outcome::Released, "The server was stopped.".into())
            }
            Err(
                error @ (RunError::MaxTurns { .. }
                | RunError::BadOutput(_)
                | RunError::Model(ModelError::Refused(_))),
            ) => because(Outcome::Failed, sentence(&error)),
            // With a call still open, as after an unknown outcome, this makes the run stuck.
            Err(error) => because(Outcome::Released, sentence(&error)),
        };
        let (guardrails, transcript) = (state.guardrails().to_vec(), state.transcript().to_vec());
        Settlement { guardrails: Some(guardrails), transcript: Some(transcript), ..settlement }
    }
}

fn sentence(error: &RunError) -> String {
    let mut text = error.to_string();
    text.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    text
}

#[async_trait]
impl Host for Journal<'_> {
    async fn has_run(&self, ticket: &str) -> Result<bool, BoxError> {
        let id = ticket.parse()?;
        let execution = persist(|| self.engine.review(&self.actor, &id)).await?.execution;
        Ok(execution.is_some_and(|execution| execution.finished_at.is_some()))
    }

    async fn start(&self, ticket: &str, arguments: &str) -> Result<StartAnswer, BoxError> {
        // A lease starts each call once, so its own id is as good as a random nonce.
        let request = StartRequest {
            arguments: ArgumentsText(arguments.into()),
            nonce: self.lease.to_string(),
        };
        let review = ticket.parse()?;
        Ok(persist(|| self.engine.start_call(&self.actor, self.lease, &review, request.clone()))
            .await?)
    }

    async fn finish(&self, ticket: &str, result: Result<&str, &str>) -> Result<(), BoxError> {
        let result = ToolResult {
            output: result.ok().map(Json::string),
            error: result.err().map(Json::string),
        };
        let review = ticket.parse()?;
        persist(|| self.engine.finish_call(&self.actor, self.lease, &review, result.clone()))
            .await?;
        Ok(())
    }

    async fn checkpoint(&self, state: &RunState) -> Result<(), BoxError> {
        let beat = Heartbeat { state: Some(self.saved(state)) };
        persist(|| self.engine.heartbeat(&self.actor, self.lease, beat.clone())).await?;
        Ok(())
    }

    fn event(&self, event: Event) {
        match event {
            Event::Text(delta) => self.feed.add_text(&delta),
            Event::Step(step) => self.feed.add_step(step),
            Event::Guardrail(_) => {}
        }
    }
}
