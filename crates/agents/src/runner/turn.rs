//! One call to the model.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};

use kessai_model::StepKind;

use super::{Flow, Result, Scope};
use crate::models::{ModelRequest, Reply};
use crate::state::{Frame, PendingCall, Phase, Progress};
use crate::{Event, Item, RunError};

/// Each nested agent has its own turn limit, so the run as a whole needs one too.
const AGENTS_WORTH_OF_TURNS: u32 = 20;

impl Scope<'_> {
    pub(super) async fn take_turn(self, frame: &mut Frame) -> Result<Flow> {
        let reply = self.ask_model(&frame.history, frame.turns, &AtomicBool::new(true)).await?;
        Ok(self.accept(reply, frame))
    }

    /// Text is held back until `may_stream`.
    pub(super) async fn ask_model(
        &self,
        history: &[Item],
        turns: u32,
        may_stream: &AtomicBool,
    ) -> Result<Reply> {
        let agent = &self.member.agent;
        if turns >= self.run.workflow.max_turns {
            return Err(RunError::MaxTurns { agent: agent.name.clone(), turns });
        }
        let spent = self.run.model_calls.fetch_add(1, Ordering::Relaxed);
        if spent >= self.run.workflow.max_turns.saturating_mul(AGENTS_WORTH_OF_TURNS) {
            return Err(RunError::MaxTurns {
                agent: self.run.workflow.first.clone(),
                turns: spent,
            });
        }
        let request = ModelRequest {
            agent: &agent.name,
            instructions: &agent.instructions,
            history,
            tools: &self.member.specs,
            output_schema: agent.output_schema.as_ref().map(|schema| &*schema.json),
        };
        let is_public = self.speaks_unchecked();
        let mut held = String::new();
        let mut on_text = |delta: &str| {
            if is_public {
                held.push_str(delta);
                if may_stream.load(Ordering::Relaxed) {
                    self.run.host.event(Event::Text(std::mem::take(&mut held)));
                }
            }
        };
        Ok(self.run.unless_stopped(agent.model.respond(request, &mut on_text)).await??)
    }

    /// Whether what this agent says can be shown as it comes. Under output guardrails it cannot,
    /// and a nested agent's words are subject to its tool's.
    fn speaks_unchecked(&self) -> bool {
        self.depth == 0 && self.member.agent.output_guardrails.is_empty()
    }

    pub(super) fn accept(&self, Reply { text, mut calls }: Reply, frame: &mut Frame) -> Flow {
        frame.turns += 1;
        if calls.is_empty() {
            // A model that says nothing is asked again.
            frame.phase = if text.trim().is_empty() { Phase::Model } else { Phase::Output(text) };
            return Flow::Continue;
        }
        if !text.trim().is_empty() && self.speaks_unchecked() {
            self.tell(StepKind::Agent, Some(self.name()), &text);
        }
        let mut ids = HashSet::new();
        for (position, call) in calls.iter_mut().enumerate() {
            // Local model servers leave ids out or repeat them, and send no text for no arguments.
            if call.id.is_empty()
                || call.id.contains(char::is_control)
                || !ids.insert(call.id.clone())
            {
                call.id = format!("call_{}_{position}", frame.turns);
            }
            if call.arguments.trim().is_empty() {
                call.arguments = "{}".into();
            }
            if self.member.agent.find_handoff(&call.name).is_none() {
                self.tell(StepKind::Call, Some(&call.name), &call.arguments);
            }
        }
        let pending = calls.iter().cloned().map(|call| PendingCall {
            call,
            is_edited: false,
            progress: Progress::New,
        });
        frame.phase = Phase::Calls(pending.collect());
        frame.remember(Item::Assistant { text, calls });
        Flow::Continue
    }
}
