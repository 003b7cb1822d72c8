//! Input guardrails, which run before or beside the first model call.

use std::sync::atomic::{AtomicBool, Ordering};

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use kessai_model::{CallKind, Stage, StepKind};

use super::hold::Release;
use super::screen::Screening;
use super::{Flow, Result, Scope};
use crate::Item;
use crate::guardrail::Verdict;
use crate::state::{Frame, Hold, Phase};

impl Scope<'_> {
    pub(super) async fn check_input(self, input: String, frame: &mut Frame) -> Result<Flow> {
        let (blocking, parallel): (Vec<_>, Vec<_>) =
            self.member.agent.input_guardrails.iter().partition(|guardrail| guardrail.is_blocking);
        let mut screening = Screening::of(self.subject(Stage::Input, input, &frame.history));
        let outcome = self.screen(&mut screening, blocking.clone()).await;
        // The input is told even if it tripped, as the evidence, but never without its masks.
        for unrun in &blocking[screening.results.len()..] {
            if unrun.redacts
                && let Verdict::Replace(text) = unrun.find(screening.subject.clone()).await.verdict
            {
                screening.subject.text = text;
            }
        }
        self.tell_input(&screening.subject.text);
        outcome?;

        let history = [Item::User(screening.subject.text.clone())];
        let has_passed = AtomicBool::new(parallel.is_empty());
        let is_clear = screening.asking.is_empty();
        let mut asking_model = Box::pin(self.ask_model(&history, 0, &has_passed));
        let mut reply = None;
        let mut checks = FuturesUnordered::new();
        for guardrail in parallel {
            let subject = screening.subject.clone();
            checks.push(async move { (guardrail.find(subject).await, guardrail) });
        }
        let mut model = is_clear.then_some(&mut asking_model);
        loop {
            tokio::select! {
                biased;
                next = self.run.unless_stopped(checks.next()) => {
                    let Some((finding, guardrail)) = next? else { break };
                    self.apply(&mut screening, guardrail, finding)?;
                    if !screening.asking.is_empty() {
                        break;
                    }
                }
                answer = async { model.as_mut().expect("checked below").await }, if model.is_some() => {
                    (reply, model) = (Some(answer), None);
                }
            }
        }

        if screening.asking.is_empty() {
            has_passed.store(true, Ordering::Relaxed);
            let reply = match reply {
                Some(reply) => reply,
                None => asking_model.await,
            };
            frame.remember(history[0].clone());
            frame.phase = Phase::Model;
            return Ok(self.accept(reply?, frame));
        }
        drop(asking_model);
        // The reviewer sees every result, and any of them can still block.
        while let Some((finding, guardrail)) = self.run.unless_stopped(checks.next()).await? {
            self.apply(&mut screening, guardrail, finding)?;
        }
        let hold = Hold::of(screening, CallKind::HeldInput, "input");
        frame.phase =
            Phase::HeldInput(hold.described("Approving lets the agent work on this input.", None));
        Ok(Flow::Pause)
    }

    pub(super) async fn release_input(self, frame: &mut Frame) -> Result<Flow> {
        let Phase::HeldInput(hold) = &frame.phase else { return Ok(Flow::Continue) };
        match self.release(hold).await? {
            Release::Undecided => Ok(Flow::Pause),
            Release::Refused(_) => Err(hold.tripwire()),
            Release::Released(input) => {
                if input != hold.call.arguments {
                    self.tell_input(&input);
                }
                frame.remember(Item::User(input));
                frame.phase = Phase::Model;
                Ok(Flow::Continue)
            }
        }
    }

    fn tell_input(&self, input: &str) {
        match self.depth {
            0 => self.tell(StepKind::User, None, input),
            _ => self.tell(StepKind::Nested, Some(self.name()), input),
        }
    }
}
