//! All the calls of one reply, at once.

use std::sync::Arc;

use futures::future::join_all;
use kessai_model::{Stage, StepKind};
use serde_json::{Value, json};

use super::{Flow, Result, Scope};
use crate::state::{Frame, PendingCall, Phase, Progress};
use crate::{Item, RunError, Subject, Tool, ToolCall, ToolContext};

/// One call to one of the agent's tools.
pub struct CallScope<'a> {
    pub scope: Scope<'a>,
    pub tool: &'a Tool,
    pub history: &'a Arc<Vec<Item>>,
    pub pending: &'a mut PendingCall,
}

impl Scope<'_> {
    pub(super) async fn make_calls(self, frame: &mut Frame) -> Result<Flow> {
        let Frame { phase: Phase::Calls(pending), history, .. } = frame else {
            return Ok(Flow::Continue);
        };
        let agent = &self.member.agent;
        let mut handoff = None;
        let mut calls = Vec::new();
        for pending in pending.iter_mut() {
            let name = &pending.call.name;
            if let Some(tool) = agent.find_tool(name) {
                calls.push(CallScope { scope: self, tool, history, pending });
            } else if let Some(target) = agent.find_handoff(name) {
                pending.progress = Progress::Done(match handoff.get_or_insert(target) {
                    taken if *taken == target => json!({ "assistant": target }).to_string(),
                    _ => "Only the first handoff was taken.".into(),
                });
            } else if matches!(pending.progress, Progress::New) {
                let text = format!("There is no tool named {name}.");
                self.tell(StepKind::Result, Some(name), &text);
                pending.progress = Progress::Done(text);
            } else if !matches!(pending.progress, Progress::Done(_)) {
                return Err(RunError::WrongWorkflow(format!("no tool `{name}`")));
            }
        }

        // Every call is checked before any starts, so a tripwire on one stops its siblings too.
        let permits = first_error(join_all(calls.iter_mut().map(CallScope::admit)).await)?;
        // Not `try_join_all`: a tool that has started is never dropped.
        let executions = calls.iter_mut().zip(permits).map(|(call, permit)| call.execute(permit));
        first_error(join_all(executions).await)?;

        if !pending.iter().all(|pending| matches!(pending.progress, Progress::Done(_))) {
            return Ok(Flow::Pause);
        }
        let done = std::mem::take(pending);
        record_results(frame, done);
        if let Some(target) = handoff {
            self.tell(StepKind::Handoff, Some(self.name()), target);
            frame.agent = Some(target.clone());
        }
        frame.phase = Phase::Model;
        Ok(Flow::Continue)
    }
}

/// The error that matters most: a cancellation is only ever the effect of another.
fn first_error<T>(outcomes: Vec<Result<T>>) -> Result<Vec<T>> {
    let (mut values, mut errors) = (Vec::new(), Vec::new());
    for outcome in outcomes {
        match outcome {
            Ok(value) => values.push(value),
            Err(error) => errors.push(error),
        }
    }
    let worst = errors.into_iter().min_by_key(|error| match error {
        RunError::OutcomeUnknown { .. } => 0,
        RunError::Tripwire(_) => 1,
        RunError::Cancelled => 3,
        _ => 2,
    });
    worst.map_or(Ok(values), Err)
}

fn record_results(frame: &mut Frame, done: Vec<PendingCall>) {
    if let Some(Item::Assistant { calls, .. }) = Arc::make_mut(&mut frame.history).last_mut() {
        // The history shows each call as it ran.
        *calls = done.iter().map(|pending| pending.call.clone()).collect();
    }
    let mut notes = Vec::new();
    for PendingCall { call: ToolCall { id, name, arguments }, is_edited, progress } in done {
        if is_edited {
            notes.push(format!(
                "A reviewer changed the arguments of your call to {name} to: {arguments}"
            ));
        }
        if let Progress::Done(text) = progress {
            frame.remember(Item::Result { call_id: id, tool: name, text });
        }
    }
    notes.into_iter().for_each(|note| frame.remember(Item::User(note)));
}

impl CallScope<'_> {
    pub fn subject(&self, stage: Stage, text: String, arguments: Option<Arc<Value>>) -> Subject {
        let (tool, call_id) = (Some(self.tool.name.clone()), Some(self.pending.call.id.clone()));
        Subject { tool, call_id, arguments, ..self.scope.subject(stage, text, self.history) }
    }

    pub fn context(&self, ticket: Option<String>) -> ToolContext {
        let (agent, context) = (self.scope.name().into(), self.scope.run.context.clone());
        ToolContext { agent, call_id: self.pending.call.id.clone(), ticket, context }
    }

    /// Ends the call with what the model will be told.
    pub fn answer(&mut self, text: String) {
        self.scope.tell(StepKind::Result, Some(&self.tool.name), &text);
        self.pending.progress = Progress::Done(text);
    }
}
