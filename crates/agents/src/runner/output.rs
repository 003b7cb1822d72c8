//! Output guardrails, which see the final output before anyone else does.

use kessai_model::{CallKind, NumberReader, Stage, StepKind};
use serde_json::Value;

use super::hold::Release;
use super::screen::Screening;
use super::{Flow, Result, Scope};
use crate::state::{Frame, Hold, Phase};
use crate::{Item, RunError};

impl Scope<'_> {
    pub(super) async fn check_output(self, output: String, frame: &mut Frame) -> Result<Flow> {
        let agent = &self.member.agent;
        self.read_output(&output)?;
        let mut screening = Screening::of(self.subject(Stage::Output, output, &frame.history));
        self.screen(&mut screening, &agent.output_guardrails).await?;
        if screening.asking.is_empty() {
            return self.conclude(screening.subject.text, frame);
        }
        let schema = agent.output_schema.as_ref().map(|schema| schema.to_json());
        let hold = Hold::of(screening, CallKind::HeldOutput, "final_output");
        frame.phase = Phase::HeldOutput(hold.described("Approving sends this answer.", schema));
        Ok(Flow::Pause)
    }

    pub(super) async fn release_output(self, frame: &mut Frame) -> Result<Flow> {
        let Phase::HeldOutput(hold) = &frame.phase else { return Ok(Flow::Continue) };
        match self.release(hold).await? {
            Release::Undecided => Ok(Flow::Pause),
            Release::Refused(_) => Err(hold.tripwire()),
            Release::Released(output) => self.conclude(output, frame),
        }
    }

    fn conclude(&self, text: String, frame: &mut Frame) -> Result<Flow> {
        frame.phase = Phase::Done(self.read_output(&text)?);
        // A nested agent's output is told as its tool's result, after that tool's guardrails.
        if self.depth == 0 {
            self.tell(StepKind::Agent, Some(self.name()), &text);
        }
        frame.remember(Item::Assistant { text, calls: Vec::new() });
        Ok(Flow::Continue)
    }

    fn read_output(&self, text: &str) -> Result<Value> {
        match &self.member.agent.output_schema {
            Some(schema) => {
                schema.read(text, NumberReader::MachineIntegers).map_err(RunError::BadOutput)
            }
            None => Ok(text.into()),
        }
    }
}
