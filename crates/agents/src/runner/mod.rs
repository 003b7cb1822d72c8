//! The run loop. Each step takes a [`Frame`] from one [`Phase`] to the next, so a state can be
//! saved between any two steps.

mod admit;
mod calls;
mod execute;
mod hold;
mod input;
mod output;
mod screen;
mod turn;

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures::FutureExt;
use futures::future::BoxFuture;
use kessai_model::{GuardrailResult, Stage, Step, StepKind};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::state::{Frame, Log, Phase};
use crate::workflow::Member;
use crate::{Event, Host, Item, RunError, RunState, Subject, Tripwire, Workflow};

type Result<T, E = RunError> = std::result::Result<T, E>;

/// What all the agents of a run share.
struct Run<'a> {
    workflow: &'a Workflow,
    host: &'a dyn Host,
    /// Cancelled from outside, or by the first error, so that nothing new starts after it.
    stop: CancellationToken,
    context: Arc<Value>,
    log: Mutex<Log>,
    model_calls: AtomicU32,
}

/// One agent at work in a run.
#[derive(Clone, Copy)]
struct Scope<'a> {
    run: &'a Run<'a>,
    member: &'a Member,
    depth: usize,
}

#[derive(PartialEq)]
enum Flow {
    Continue,
    Pause,
}

pub async fn advance(
    workflow: &Workflow,
    state: &mut RunState,
    host: &dyn Host,
    cancel: &CancellationToken,
) -> Result<Option<Value>> {
    let (stop, context) = (cancel.child_token(), state.context.clone());
    let run = Run {
        workflow,
        host,
        stop,
        context,
        log: Mutex::default(),
        model_calls: state.model_calls.into(),
    };
    loop {
        if let Phase::Done(output) = &state.root.phase {
            return Ok(Some(output.clone()));
        }
        let flow = run.step(&mut state.root, 0).await;
        let Log { steps, guardrails } = std::mem::take(&mut *run.log());
        // A check of the input that was cut short is done again from its start.
        if !matches!((&flow, &state.root.phase), (Err(RunError::Cancelled), Phase::Input(_))) {
            state.log.steps.extend(steps);
            state.log.guardrails.extend(guardrails);
        }
        state.model_calls = run.model_calls.load(Ordering::Relaxed);
        if let Err(RunError::Tripwire(Tripwire(result))) = &flow {
            state.root.phase = Phase::Blocked(GuardrailResult::clone(result));
        }
        if flow? == Flow::Pause {
            return Ok(None);
        }
        if matches!(state.root.phase, Phase::Model) {
            host.checkpoint(state).await.map_err(RunError::Host)?;
        }
    }
}

impl Run<'_> {
    fn step<'f>(&'f self, frame: &'f mut Frame, depth: usize) -> BoxFuture<'f, Result<Flow>> {
        async move {
            let member =
                self.workflow.member(frame.agent.as_ref().unwrap_or(&self.workflow.first))?;
            let scope = Scope { run: self, member, depth };
            // Boxed one by one, so that a deep nest of agents needs little stack.
            let flow = match &frame.phase {
                Phase::Input(input) => scope.check_input(input.clone(), frame).boxed(),
                Phase::HeldInput(_) => scope.release_input(frame).boxed(),
                Phase::Model => scope.take_turn(frame).boxed(),
                Phase::Calls(_) => scope.make_calls(frame).boxed(),
                Phase::Output(output) => scope.check_output(output.clone(), frame).boxed(),
                Phase::HeldOutput(_) => scope.release_output(frame).boxed(),
                Phase::Done(_) => return Ok(Flow::Continue),
                Phase::Blocked(result) => return Err(Tripwire(Box::new(result.clone())).into()),
            };
            flow.await.inspect_err(|_| self.stop.cancel())
        }
        .boxed()
    }

    fn log(&self) -> MutexGuard<'_, Log> {
        self.log.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// For work that can be dropped midway without harm.
    async fn unless_stopped<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        self.stop.run_until_cancelled(work).await.ok_or(RunError::Cancelled)
    }
}

impl Scope<'_> {
    fn name(&self) -> &str {
        &self.member.agent.name
    }

    fn tell(&self, kind: StepKind, name: Option<&str>, text: &str) {
        let step = Step { kind, name: name.map(Into::into), text: text.into(), depth: self.depth };
        let mut log = self.run.log();
        self.run.host.event(Event::Step(step.clone()));
        log.steps.push(step);
    }

    fn subject(&self, stage: Stage, text: String, history: &Arc<Vec<Item>>) -> Subject {
        Subject {
            stage,
            text,
            agent: self.name().into(),
            tool: None,
            call_id: None,
            arguments: None,
            history: history.clone(),
            context: self.run.context.clone(),
        }
    }
}
