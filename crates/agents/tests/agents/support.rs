use std::sync::{Arc, Mutex};

use futures::StreamExt;
use kessai_agents::models::{Reply, Scripted};
use kessai_agents::{
    Agent, Event, Finding, Guardrail, GuardrailResult, Item, RunError, RunResult, RunState,
    Streamed, Tool, Tripwire, Workflow,
};
use serde::Deserialize;
use serde_json::{Value, json};

/// Notes what happened, in order.
#[derive(Clone, Default)]
pub struct Ledger(Arc<Mutex<Vec<String>>>);

#[derive(Deserialize, schemars::JsonSchema)]
pub struct Payment {
    pub cents: u64,
}

impl Ledger {
    pub fn note(&self, entry: impl Into<String>) {
        self.0.lock().unwrap().push(entry.into());
    }

    pub fn entries(&self) -> Vec<String> {
        self.0.lock().unwrap().clone()
    }

    /// A tool that notes `pay 5` and returns `paid 5`.
    pub fn pay(&self) -> Tool {
        let ledger = self.clone();
        Tool::new("pay", "Pay.", move |payment: Payment, _| {
            ledger.note(format!("pay {}", payment.cents));
            async move { Ok(format!("paid {}", payment.cents)) }
        })
    }

    /// A guardrail that notes `name: text` and always finds the same.
    pub fn guardrail(&self, name: &'static str, finding: Finding) -> Guardrail {
        let ledger = self.clone();
        Guardrail::new(name, move |subject| {
            ledger.note(format!("{name}: {}", subject.text));
            std::future::ready(Ok(finding.clone()))
        })
    }

    /// A model that notes `model: input` and says `text`.
    pub fn model(&self, text: &'static str) -> Scripted {
        let ledger = self.clone();
        Scripted::new(move |request| {
            ledger.note(format!("model: {}", request.input()));
            Reply::say(text)
        })
    }
}

pub fn pay(cents: u64) -> Reply {
    Reply::call("pay", json!({ "cents": cents }))
}

/// An agent that makes these replies in turn, and then repeats all that it was told.
pub fn agent<const N: usize>(name: &'static str, replies: [Reply; N]) -> Agent {
    Agent::new(
        name,
        Scripted::new(move |request| {
            // After a handoff, it counts only its own turns.
            let is_handoff = |item: &Item| matches!(item, Item::Result { tool, .. } if tool.starts_with("transfer_to"));
            let own = request.history.rsplit(is_handoff).next().unwrap();
            let turns = own.iter().filter(|item| matches!(item, Item::Assistant { .. })).count();
            let told = own
                .iter()
                .skip_while(|item| !matches!(item, Item::Assistant { .. }))
                .filter_map(|item| match item {
                    Item::Result { text, .. } | Item::User(text) => Some(text.as_str()),
                    Item::Assistant { .. } => None,
                });
            let told = told.map(str::to_owned).reduce(|all, more| format!("{all} | {more}"));
            replies.get(turns).cloned().unwrap_or(Reply::say(told.unwrap_or("Hello.".into())))
        }),
    )
}

/// An agent that asks the agent `nested` once.
pub fn manager(name: &'static str, nested: &str) -> Agent {
    agent(name, [Reply::call("ask", json!({ "input": "go" }))])
        .tool(Tool::agent("ask", "Ask.", nested))
}

pub fn workflow<const N: usize>(agents: [Agent; N]) -> Workflow {
    Workflow::new(agents).unwrap()
}

pub async fn output(workflow: &Workflow, from: impl Into<RunState>) -> String {
    workflow.run(from).await.unwrap().output_as().expect("the run is paused").unwrap()
}

/// The paused state, as another process would get it.
pub fn restored(paused: &RunResult) -> RunState {
    assert_eq!(paused.output, None);
    RunState::from_json(&paused.state.to_json()).unwrap()
}

pub fn approved(paused: &RunResult) -> RunState {
    let mut state = restored(paused);
    paused.interruptions.iter().for_each(|interruption| state.approve(interruption).unwrap());
    state
}

pub fn rejected(paused: &RunResult, message: &str) -> RunState {
    let mut state = restored(paused);
    paused
        .interruptions
        .iter()
        .for_each(|interruption| state.reject(interruption, message).unwrap());
    state
}

#[track_caller]
pub fn tripwire(outcome: Result<RunResult, RunError>) -> GuardrailResult {
    match outcome {
        Err(RunError::Tripwire(Tripwire(result))) => *result,
        other => panic!("expected a tripwire, got {other:?}"),
    }
}

pub async fn streamed(
    workflow: &Workflow,
    from: impl Into<RunState>,
) -> (Vec<Event>, Result<RunResult, RunError>) {
    let mut items: Vec<_> = workflow.stream(from).collect().await;
    let Some(Streamed::End(end)) = items.pop() else { panic!("the stream has no end") };
    let events = items.into_iter().map(|item| match item {
        Streamed::Event(event) => event,
        Streamed::End(_) => panic!("the stream has two ends"),
    });
    (events.collect(), *end)
}

/// What the model is told after calling a tool, with no approval, with these arguments.
pub async fn call(tool: &Tool, arguments: Value) -> String {
    let caller =
        agent("A", [Reply::call("tool", arguments)]).tool(tool.clone().needs_approval(false));
    output(&workflow([caller]), "go").await
}

/// Serves on loopback until the test ends, and gives the URL.
pub async fn serve(router: axum::Router) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, router).into_future());
    url
}
