//! Everything needed to resume a run.

use std::sync::Arc;

use kessai_model::{Call, GuardrailResult, Step};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Item, StateError, ToolCall};

const FORMAT: u32 = 1;

/// A run, between or before its steps. Whoever can write one can approve calls, so keep it where
/// only your server can.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunState {
    format: u32,
    pub(crate) context: Arc<Value>,
    pub(crate) root: Frame,
    pub(crate) log: Log,
    pub(crate) model_calls: u32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Log {
    pub steps: Vec<Step>,
    pub guardrails: Vec<GuardrailResult>,
}

/// The top conversation, or that of an agent used as a tool.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Frame {
    /// `None` stands for the workflow's first agent.
    pub agent: Option<String>,
    pub turns: u32,
    pub history: Arc<Vec<Item>>,
    pub phase: Phase,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Phase {
    /// The input has not been checked yet.
    Input(String),
    HeldInput(Box<Hold>),
    Model,
    Calls(Vec<PendingCall>),
    /// The final output has not been checked yet.
    Output(String),
    HeldOutput(Box<Hold>),
    Done(Value),
    Blocked(GuardrailResult),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct PendingCall {
    pub call: ToolCall,
    pub is_edited: bool,
    pub progress: Progress,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Progress {
    New,
    HeldCall(Box<Hold>),
    Nested(Box<Frame>),
    /// The tool has run, and its result has not been checked yet.
    Returned(String),
    HeldResult(Box<Hold>),
    Done(String),
}

/// Something that waits for a person.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Hold {
    pub call: Call,
    pub decision: Option<Decision>,
}

/// A call, input or output that waits for a decision.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Interruption {
    /// Its place among the run's interruptions. Call ids can collide between nested agents.
    pub index: usize,
    pub call: Call,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Decision {
    pub is_approved: bool,
    /// Approved in place of what was held.
    pub edit: Option<String>,
    /// With a rejection, what the model is told.
    pub message: Option<String>,
    /// Names this decision to the [`crate::Host`] and to the tool.
    pub ticket: Option<String>,
}

impl RunState {
    pub fn new(input: impl Into<String>) -> Self {
        let root = Frame::new(None, input.into());
        Self { format: FORMAT, context: Arc::default(), root, log: Log::default(), model_calls: 0 }
    }

    /// Data for tools, guardrails and conditions. It is saved with the state.
    pub fn with_context(self, context: Value) -> Self {
        Self { context: Arc::new(context), ..self }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a state has a JSON form")
    }

    pub fn from_json(json: &str) -> Result<Self, StateError> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }

        let mut reader = serde_json::Deserializer::from_str(json);
        // Each nested agent adds several levels.
        reader.disable_recursion_limit();
        let state = Self::deserialize(&mut reader).and_then(|state| reader.end().map(|()| state));
        let format = match &state {
            Ok(state) => state.format,
            Err(_) => serde_json::from_str::<Header>(json)?.format,
        };
        if format > FORMAT { Err(StateError::Newer(format)) } else { Ok(state?) }
    }

    pub fn transcript(&self) -> &[Step] {
        &self.log.steps
    }

    /// Every result so far, in the order found. Those about a call carry its id.
    pub fn guardrails(&self) -> &[GuardrailResult] {
        &self.log.guardrails
    }

    /// What the run waits for. One that is decided stays here until the run is resumed.
    pub fn interruptions(&self) -> Vec<Interruption> {
        let mut holds = Vec::new();
        self.root.collect_holds(&mut holds);
        let calls = holds.into_iter().map(|hold| hold.call.clone());
        calls.enumerate().map(|(index, call)| Interruption { index, call }).collect()
    }

    pub fn approve(&mut self, interruption: &Interruption) -> Result<(), StateError> {
        self.decide(interruption, Decision { is_approved: true, ..Decision::default() })
    }

    pub fn reject(&mut self, interruption: &Interruption, message: &str) -> Result<(), StateError> {
        self.decide(interruption, Decision { message: Some(message.into()), ..Decision::default() })
    }

    pub fn decide(
        &mut self,
        interruption: &Interruption,
        decision: Decision,
    ) -> Result<(), StateError> {
        let hold = self.root.nth_hold(&mut interruption.index.clone());
        let hold =
            hold.filter(|hold| hold.call == interruption.call).ok_or(StateError::NotWaiting)?;
        hold.decision = Some(decision);
        Ok(())
    }
}

impl From<&str> for RunState {
    fn from(input: &str) -> Self {
        Self::new(input)
    }
}

impl From<String> for RunState {
    fn from(input: String) -> Self {
        Self::new(input)
    }
}

impl Frame {
    pub fn new(agent: Option<String>, input: String) -> Self {
        Self { agent, turns: 0, history: Arc::default(), phase: Phase::Input(input) }
    }

    pub fn remember(&mut self, item: Item) {
        Arc::make_mut(&mut self.history).push(item);
    }

    fn collect_holds<'a>(&'a self, holds: &mut Vec<&'a Hold>) {
        match &self.phase {
            Phase::HeldInput(hold) | Phase::HeldOutput(hold) => holds.push(hold),
            Phase::Calls(calls) => calls.iter().for_each(|pending| match &pending.progress {
                Progress::HeldCall(hold) | Progress::HeldResult(hold) => holds.push(hold),
                Progress::Nested(frame) => frame.collect_holds(holds),
                _ => {}
            }),
            _ => {}
        }
    }

    /// Counts `to_skip` down, in the order of [`Self::collect_holds`].
    fn nth_hold(&mut self, to_skip: &mut usize) -> Option<&mut Hold> {
        let is_next =
            |to_skip: &mut usize| std::mem::replace(to_skip, to_skip.saturating_sub(1)) == 0;
        match &mut self.phase {
            Phase::HeldInput(hold) | Phase::HeldOutput(hold) => is_next(to_skip).then_some(hold),
            Phase::Calls(calls) => {
                calls.iter_mut().find_map(|pending| match &mut pending.progress {
                    Progress::HeldCall(hold) | Progress::HeldResult(hold) => {
                        is_next(to_skip).then_some(&mut **hold)
                    }
                    Progress::Nested(frame) => frame.nth_hold(to_skip),
                    _ => None,
                })
            }
            _ => None,
        }
    }
}
