//! Runs guardrails, and turns their findings into what happens next.

use kessai_model::{GuardrailResult, Json, Stage};

use super::{Result, Scope};
use crate::guardrail::Verdict;
use crate::{Event, Guardrail, OnTrip, Subject, Tripwire};

/// A subject on its way through guardrails, none of which has blocked it.
pub struct Screening {
    /// Its text is as the latest replacement left it.
    pub subject: Subject,
    pub results: Vec<GuardrailResult>,
    /// The guardrails that want a person to decide.
    pub asking: Vec<String>,
    /// What the model is told in place of the tool's result.
    pub rejection: Option<String>,
}

impl Screening {
    pub fn of(subject: Subject) -> Self {
        Self { subject, results: Vec::new(), asking: Vec::new(), rejection: None }
    }
}

impl Scope<'_> {
    /// Runs guardrails in order, so that each sees what the one before replaced.
    pub(super) async fn screen<'g>(
        &self,
        screening: &mut Screening,
        guardrails: impl IntoIterator<Item = &'g Guardrail>,
    ) -> Result<()> {
        for guardrail in guardrails {
            let finding = guardrail.find(screening.subject.clone());
            let finding = match screening.subject.stage {
                // The tool has run, and its result would be lost.
                Stage::ToolOutput => finding.await,
                _ => self.run.unless_stopped(finding).await?,
            };
            self.apply(screening, guardrail, finding)?;
            if screening.rejection.is_some() {
                break;
            }
        }
        Ok(())
    }

    pub(super) fn apply(
        &self,
        screening: &mut Screening,
        guardrail: &Guardrail,
        finding: crate::Finding,
    ) -> Result<()> {
        let stage = screening.subject.stage;
        let result = GuardrailResult {
            stage,
            name: Some(guardrail.name.clone()),
            tripped: finding.verdict != Verdict::Allow,
            output_info: Json::from_value(&finding.info),
            call_id: screening.subject.call_id.clone(),
        };
        self.run.host.event(Event::Guardrail(result.clone()));
        self.run.log().guardrails.push(result.clone());
        screening.results.push(result.clone());

        let is_of_tool = matches!(stage, Stage::ToolInput | Stage::ToolOutput);
        let can_replace = match stage {
            // Beside the model call it is too late, and arguments are never changed unseen.
            Stage::Input => guardrail.is_blocking,
            Stage::ToolInput => false,
            Stage::Output | Stage::ToolOutput => true,
        };
        match (finding.verdict, &guardrail.on_trip) {
            (Verdict::Allow, _) => {}
            (Verdict::Replace(text), _) if can_replace => screening.subject.text = text,
            (Verdict::Reject(message), _) if is_of_tool => screening.rejection = Some(message),
            (_, OnTrip::Reject(message)) if is_of_tool => {
                screening.rejection = Some(message.clone())
            }
            (_, OnTrip::Review) => screening.asking.push(guardrail.name.clone()),
            _ => {
                self.run.stop.cancel();
                return Err(Tripwire(Box::new(result)).into());
            }
        }
        Ok(())
    }
}
