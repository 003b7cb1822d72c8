//! Runs an admitted call, and checks its result.

use std::sync::Arc;

use kessai_model::{CallKind, GuardrailResult, Json, Stage, StartAnswer};
use serde::{Deserialize, Serialize};

use super::admit::Permit;
use super::calls::CallScope;
use super::hold::Release;
use super::screen::Screening;
use super::{Flow, Result};
use crate::state::{Frame, Hold, Phase, Progress};
use crate::tool::{Action, text_of};
use crate::{OutcomeUnknown, RunError, Tripwire};

/// Stops agents that call one another without end.
const MAX_NESTING: usize = 64;

const FAILED: &str = "The tool failed: ";
const UNSURE: &str = "It is not known whether the call took effect.";
const WITHHELD: &str = "The tool ran, but its result was withheld.";

/// What the journal keeps of a result that tripped a guardrail, so that a replay trips too.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Blocked {
    withheld_by: GuardrailResult,
}

impl CallScope<'_> {
    /// Takes the call as far as it can go.
    pub async fn execute(&mut self, permit: Option<Permit>) -> Result<()> {
        let outcome = async {
            if let Some(permit) = permit {
                Box::pin(self.run_tool(permit)).await?;
            }
            self.run_nested().await?;
            Box::pin(self.screen_result()).await?;
            Box::pin(self.release_result()).await
        };
        outcome.await.inspect_err(|_| self.scope.run.stop.cancel())
    }

    async fn run_tool(&mut self, Permit { arguments, decision }: Permit) -> Result<()> {
        let (scope, is_gated) = (self.scope, decision.is_some());
        let ticket = decision.and_then(|decision| decision.ticket);
        let answer = scope.start(ticket.as_deref(), &self.pending.call.arguments).await?;
        let function = match (&self.tool.action, answer) {
            (_, StartAnswer::Refuse { message }) => {
                self.answer(message);
                return Ok(());
            }
            // What was approved is the asking. The agent's own calls have their own gates.
            (Action::Agent(agent), answer) => {
                if answer == StartAnswer::Run {
                    scope.finish(ticket.as_deref(), Ok("The agent was started.")).await?;
                }
                let input = text_of(arguments["input"].clone());
                self.pending.progress =
                    Progress::Nested(Box::new(Frame::new(Some(agent.clone()), input)));
                return Ok(());
            }
            (_, StartAnswer::Replay { output, error }) => return self.replay(output, error),
            (Action::Function(function), StartAnswer::Run) => function,
        };

        if is_gated {
            // Whatever happens from here on, this state never runs the call again.
            self.pending.progress = Progress::Done(UNSURE.into());
        }
        let result = function(arguments, self.context(ticket.clone())).await;
        let is_success = result.is_ok();
        self.pending.progress = Progress::Returned(match result {
            Ok(value) => text_of(value),
            Err(error) if is_gated && error.is::<OutcomeUnknown>() => {
                return Err(RunError::OutcomeUnknown {
                    tool: self.tool.name.clone(),
                    cause: error.to_string(),
                });
            }
            Err(error) if error.is::<OutcomeUnknown>() => format!("{UNSURE} {error}"),
            Err(error) => format!("{FAILED}{error}"),
        });

        // The journal is shown to people and apps, so it gets the result after the guardrails.
        let screened = self.screen_result().await;
        let text = match (&self.pending.progress, &screened) {
            (Progress::Done(text), _) => text.clone(),
            (_, Err(RunError::Tripwire(Tripwire(result)))) => {
                serde_json::to_string(&Blocked { withheld_by: (**result).clone() })
                    .unwrap_or_default()
            }
            _ => WITHHELD.into(),
        };
        scope.finish(ticket.as_deref(), if is_success { Ok(&text) } else { Err(&text) }).await?;
        screened
    }

    /// What the journal holds has been through the guardrails, or was written by a person.
    fn replay(&mut self, output: Option<Json>, error: Option<Json>) -> Result<()> {
        let has_failed = output.is_none();
        let text = output.or(error).unwrap_or_default().to_text().into_owned();
        if let Ok(Blocked { withheld_by }) = serde_json::from_str(&text) {
            self.scope.run.log().guardrails.push(withheld_by.clone());
            return Err(Tripwire(Box::new(withheld_by)).into());
        }
        self.answer(if has_failed && !text.starts_with(FAILED) {
            format!("{FAILED}{text}")
        } else {
            text
        });
        Ok(())
    }

    async fn run_nested(&mut self) -> Result<()> {
        let Progress::Nested(frame) = &mut self.pending.progress else { return Ok(()) };
        if self.scope.depth >= MAX_NESTING {
            self.answer(format!("Agents cannot be nested more than {MAX_NESTING} deep."));
            return Ok(());
        }
        while self.scope.run.step(frame, self.scope.depth + 1).await? == Flow::Continue {
            if let Phase::Done(output) = &mut frame.phase {
                self.pending.progress = Progress::Returned(text_of(output.take()));
                break;
            }
        }
        Ok(())
    }

    async fn screen_result(&mut self) -> Result<()> {
        let Progress::Returned(text) = &self.pending.progress else { return Ok(()) };
        let arguments = serde_json::from_str(&self.pending.call.arguments).ok().map(Arc::new);
        let mut screening = Screening::of(self.subject(Stage::ToolOutput, text.clone(), arguments));
        self.scope.screen(&mut screening, &self.tool.output_guardrails).await?;
        match screening.rejection.take() {
            Some(message) => self.answer(message),
            None if screening.asking.is_empty() => self.answer(screening.subject.text),
            None => {
                let hold = Hold::of(screening, CallKind::HeldResult, &self.tool.name);
                let description = "The tool has run. Approving shows its result to the agent.";
                self.pending.progress = Progress::HeldResult(hold.described(description, None));
            }
        }
        Ok(())
    }

    async fn release_result(&mut self) -> Result<()> {
        let Progress::HeldResult(hold) = &self.pending.progress else { return Ok(()) };
        match self.scope.release(hold).await? {
            Release::Undecided => {}
            Release::Released(text) => self.answer(text),
            Release::Refused(message) => self.answer(format!("{WITHHELD} {message}")),
        }
        Ok(())
    }
}
