//! Holding something for a person, and acting on their decision.

use kessai_model::{Call, CallKind, Json, StartAnswer};

use super::screen::Screening;
use super::{Result, Scope};
use crate::state::Hold;
use crate::{Decision, RunError, Tripwire};

pub enum Release {
    Undecided,
    /// The text that was held, or the reviewer's edit of it.
    Released(String),
    /// The message for the model.
    Refused(String),
}

impl Hold {
    pub fn of(screening: Screening, kind: CallKind, tool: &str) -> Box<Self> {
        let call = Call {
            agent: Some(screening.subject.agent),
            tool: tool.into(),
            kind,
            call_id: screening.subject.call_id,
            mcp_server: None,
            arguments: screening.subject.text,
            description: None,
            schema: None,
            before: None,
            guardrails: screening.results,
        };
        Box::new(Self { call, decision: None })
    }

    pub fn described(mut self: Box<Self>, description: &str, schema: Option<Json>) -> Box<Self> {
        (self.call.description, self.call.schema) = (Some(description.into()), schema);
        self
    }

    /// How a run ends when its held input or output is refused.
    pub fn tripwire(&self) -> RunError {
        match self.call.guardrails.iter().rfind(|result| result.tripped) {
            Some(result) => Tripwire(Box::new(result.clone())).into(),
            None => RunError::WrongWorkflow("something was held without a guardrail".into()),
        }
    }
}

impl Decision {
    pub(super) fn rejection(&self) -> String {
        self.message.clone().unwrap_or_else(|| "The reviewer did not approve this.".into())
    }
}

impl Scope<'_> {
    /// Held text goes through the same gate as a call, so what is released is what was approved.
    pub(super) async fn release(&self, hold: &Hold) -> Result<Release> {
        let Some(decision) = &hold.decision else { return Ok(Release::Undecided) };
        if !decision.is_approved {
            return Ok(Release::Refused(decision.rejection()));
        }
        let text = decision.edit.as_ref().unwrap_or(&hold.call.arguments);
        match self.start(decision.ticket.as_deref(), text).await? {
            StartAnswer::Refuse { message } => return Ok(Release::Refused(message)),
            StartAnswer::Run => self.finish(decision.ticket.as_deref(), Ok("Released.")).await?,
            StartAnswer::Replay { .. } => {}
        }
        Ok(Release::Released(text.clone()))
    }

    pub(super) async fn start(&self, ticket: Option<&str>, arguments: &str) -> Result<StartAnswer> {
        match ticket {
            _ if self.run.stop.is_cancelled() => Err(RunError::Cancelled),
            Some(ticket) => self.run.host.start(ticket, arguments).await.map_err(RunError::Host),
            None => Ok(StartAnswer::Run),
        }
    }

    pub(super) async fn finish(
        &self,
        ticket: Option<&str>,
        result: Result<&str, &str>,
    ) -> Result<()> {
        match ticket {
            Some(ticket) => self.run.host.finish(ticket, result).await.map_err(RunError::Host),
            None => Ok(()),
        }
    }
}
