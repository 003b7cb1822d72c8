use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use futures::channel::mpsc;
use futures::{Stream, StreamExt};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::agent::handoff_tool;
use crate::models::ToolSpec;
use crate::tool::Action;
use crate::{Agent, DefinitionError, Event, Host, Interruption, RunError, RunState, runner};

/// Agents that can hand off to and call one another, by name. Clones are cheap.
#[derive(Clone)]
pub struct Workflow {
    pub(crate) first: String,
    pub(crate) max_turns: u32,
    members: Arc<HashMap<String, Member>>,
}

pub(crate) struct Member {
    pub agent: Agent,
    /// Its tools and handoffs, as its model is told of them.
    pub specs: Vec<ToolSpec>,
}

#[derive(Debug)]
pub struct RunResult {
    /// A string, or the structured output. It is `None` while the run is paused.
    pub output: Option<Value>,
    pub interruptions: Vec<Interruption>,
    pub state: RunState,
}

impl RunResult {
    pub fn output_as<T: DeserializeOwned>(&self) -> Option<serde_json::Result<T>> {
        self.output.as_ref().map(T::deserialize)
    }
}

#[derive(Debug)]
pub enum Streamed {
    Event(Event),
    /// The last item.
    End(Box<Result<RunResult, RunError>>),
}

impl Workflow {
    /// Runs begin with the first agent.
    pub fn new(agents: impl IntoIterator<Item = Agent>) -> Result<Self, DefinitionError> {
        let agents: Vec<_> = agents.into_iter().collect();
        let first = agents.first().ok_or(DefinitionError("a workflow needs an agent".into()))?;
        let mut members = HashMap::new();
        for agent in &agents {
            let in_agent = |cause| DefinitionError(format!("agent `{}`: {cause}", agent.name));
            let member =
                Member { specs: specs(agent, &agents).map_err(in_agent)?, agent: agent.clone() };
            if members.insert(agent.name.clone(), member).is_some() {
                return Err(in_agent("another agent has this name".into()));
            }
        }
        Ok(Self { first: first.name.clone(), max_turns: 10, members: Arc::new(members) })
    }

    /// How many model calls a run may make: 10 by default. A nested agent counts its own,
    /// and all together may make twenty times as many.
    pub fn max_turns(self, max_turns: u32) -> Self {
        Self { max_turns, ..self }
    }

    /// Runs from an input, or resumes a state, until the run is done or needs a decision.
    pub async fn run(&self, from: impl Into<RunState>) -> Result<RunResult, RunError> {
        self.run_in(&(), from.into()).await
    }

    /// Like [`Self::run`], telling of each event as it happens. Dropping the stream stops the run.
    pub fn stream(
        &self,
        from: impl Into<RunState>,
    ) -> impl Stream<Item = Streamed> + Send + 'static {
        let (sender, events) = mpsc::unbounded();
        let (workflow, state) = (self.clone(), from.into());
        let run = async move {
            let host = Forward(sender);
            let end = workflow.run_in(&host, state).await;
            let _ = host.0.unbounded_send(Streamed::End(Box::new(end)));
        };
        // The run only drives the channel, so that its end comes after all of its events.
        futures::stream::select(events, futures::stream::once(run).filter_map(async |()| None))
    }

    async fn run_in(&self, host: &dyn Host, mut state: RunState) -> Result<RunResult, RunError> {
        let output = self.advance(&mut state, host, &CancellationToken::new()).await?;
        Ok(RunResult { output, interruptions: state.interruptions(), state })
    }

    /// Moves a state on in place, so that it holds what was done even after an error. Gives the
    /// final output, or `None` at a pause.
    ///
    /// Cancelling stops model calls and guardrails at once, and waits for running tools.
    pub async fn advance(
        &self,
        state: &mut RunState,
        host: &dyn Host,
        cancel: &CancellationToken,
    ) -> Result<Option<Value>, RunError> {
        runner::advance(self, state, host, cancel).await
    }

    pub(crate) fn member(&self, name: &str) -> Result<&Member, RunError> {
        self.members.get(name).ok_or_else(|| RunError::WrongWorkflow(format!("no agent `{name}`")))
    }
}

struct Forward(mpsc::UnboundedSender<Streamed>);

impl Host for Forward {
    fn event(&self, event: Event) {
        let _ = self.0.unbounded_send(Streamed::Event(event));
    }
}

fn specs(agent: &Agent, all: &[Agent]) -> Result<Vec<ToolSpec>, String> {
    let find = |name: &str| {
        all.iter()
            .find(|agent| agent.name == name)
            .ok_or(format!("the workflow has no agent `{name}`"))
    };
    agent.output_schema.iter().try_for_each(|schema| schema.check()).map_err(|error| error.0)?;

    let mut specs = Vec::new();
    for tool in &agent.tools {
        tool.schema.check().map_err(|error| format!("tool `{}`: {error}", tool.name))?;
        if let Action::Agent(nested) = &tool.action {
            find(nested)?;
        }
        let (name, description) = (tool.name.clone(), tool.description.clone());
        specs.push(ToolSpec { name, description, parameters: tool.schema.json.clone() });
    }
    for target in &agent.handoffs {
        let description =
            format!("Pass the conversation to the agent {target}. {}", find(target)?.description);
        let parameters = Arc::new(json!({ "type": "object", "properties": {} }));
        specs.push(ToolSpec { name: handoff_tool(target), description, parameters });
    }

    let mut names = HashSet::new();
    for ToolSpec { name, .. } in &specs {
        let allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
        if name.is_empty() || name.len() > 64 || !name.chars().all(allowed) {
            return Err(format!(
                "models need the tool name `{name}` to be 1 to 64 letters, digits, `_` or `-`"
            ));
        }
        if !names.insert(name) {
            return Err(format!("two of its tools or handoffs are named `{name}`"));
        }
    }
    Ok(specs)
}
