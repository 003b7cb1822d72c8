use async_trait::async_trait;
use kessai_model::{GuardrailResult, StartAnswer, Step};

use crate::{BoxError, RunState};

/// What a run tells whoever is watching. Nothing comes before the guardrails that cover it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// More of the message that the top agent is writing.
    Text(String),
    Step(Step),
    Guardrail(GuardrailResult),
}

/// Whatever makes a run durable. The defaults keep no record.
#[async_trait]
pub trait Host: Send + Sync {
    /// Whether `start` would replay this decision's call, which no guardrail can then stop.
    async fn has_run(&self, _ticket: &str) -> Result<bool, BoxError> {
        Ok(false)
    }

    /// Asked right before anything that was approved takes effect. `ticket` is its decision's.
    async fn start(&self, _ticket: &str, _arguments: &str) -> Result<StartAnswer, BoxError> {
        Ok(StartAnswer::Run)
    }

    /// Told the result of what `start` let run, as the tool's output guardrails left it.
    async fn finish(&self, _ticket: &str, _result: Result<&str, &str>) -> Result<(), BoxError> {
        Ok(())
    }

    /// Offered the state between turns, when no tool is running.
    async fn checkpoint(&self, _state: &RunState) -> Result<(), BoxError> {
        Ok(())
    }

    fn event(&self, _event: Event) {}
}

impl Host for () {}
