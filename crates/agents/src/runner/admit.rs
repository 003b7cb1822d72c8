//! Decides whether a call runs now, waits for a person, or never runs.

use std::sync::Arc;

use kessai_model::{Json, Stage};
use serde_json::{Value, json};

use super::Result;
use super::calls::CallScope;
use super::screen::Screening;
use crate::state::{Hold, Progress};
use crate::{Decision, RunError};

/// Leave to run a call with these arguments.
pub struct Permit {
    pub arguments: Value,
    pub decision: Option<Decision>,
}

impl CallScope<'_> {
    pub async fn admit(&mut self) -> Result<Option<Permit>> {
        let (decision, seen) = match &self.pending.progress {
            Progress::New => (None, Vec::new()),
            Progress::HeldCall(hold) if hold.decision.is_some() => {
                (hold.decision.clone(), hold.call.guardrails.clone())
            }
            _ => return Ok(None),
        };
        if let Some(decision) = &decision {
            if !decision.is_approved {
                self.answer(decision.rejection());
                return Ok(None);
            }
            if let Some(edit) = &decision.edit {
                (self.pending.call.arguments, self.pending.is_edited) = (edit.clone(), true);
            }
        }
        let text = self.pending.call.arguments.clone();
        let arguments = match self.tool.read_arguments(&text) {
            Ok(arguments) => Arc::new(arguments),
            Err(cause) => {
                self.answer(format!("The tool did not run, because of its arguments: {cause}"));
                return Ok(None);
            }
        };

        // Otherwise a guardrail that trips only now could have it approved, and run, a second time.
        if let Some(ticket) = decision.as_ref().and_then(|decision| decision.ticket.as_deref())
            && self.scope.run.host.has_run(ticket).await.map_err(RunError::Host)?
        {
            return Ok(Some(Permit { arguments: Arc::unwrap_or_clone(arguments), decision }));
        }

        let mut screening =
            Screening::of(self.subject(Stage::ToolInput, text, Some(arguments.clone())));
        self.scope.screen(&mut screening, &self.tool.input_guardrails).await?;
        if let Some(message) = screening.rejection {
            self.answer(message);
            return Ok(None);
        }
        // An approval answers the guardrails that its reviewer saw trip, and no others.
        let was_seen =
            |name: &String| seen.iter().any(|of| of.tripped && of.name.as_ref() == Some(name));
        let needs_approval = || {
            self.tool.approval.as_ref().is_some_and(|needs| needs(&arguments, &self.context(None)))
        };
        if screening.asking.iter().all(was_seen) && (decision.is_some() || !needs_approval()) {
            drop(screening);
            return Ok(Some(Permit { arguments: Arc::unwrap_or_clone(arguments), decision }));
        }

        let mut hold = Hold::of(screening, self.tool.kind, &self.tool.name)
            .described(&self.tool.description, Some(self.tool.schema.to_json()));
        hold.call.mcp_server = self.tool.mcp_server.clone();
        hold.call.before = self.record_before(Arc::unwrap_or_clone(arguments)).await?;
        self.pending.progress = Progress::HeldCall(hold);
        Ok(None)
    }

    async fn record_before(&self, arguments: Value) -> Result<Option<Json>> {
        let Some(fetch) = &self.tool.before else { return Ok(None) };
        let record = self.scope.run.unless_stopped(fetch(arguments, self.context(None))).await?;
        // The reviewer can still decide, and should know that the record is missing.
        let record =
            record.unwrap_or_else(|error| json!(format!("It could not be fetched: {error}")));
        Ok(Some(Json::from_value(&record)))
    }
}
