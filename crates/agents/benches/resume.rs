//! Times restoring a paused run from its JSON, approving it, and reaching the tool.
//!
//! `cargo bench --package kessai-agents`

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use kessai_agents::models::{Reply, Scripted};
use kessai_agents::{Agent, BoxError, RunState, Tool, Workflow};
use serde_json::{Value, json};

const SAMPLES: usize = 201;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), BoxError> {
    println!("turns  bytes a turn  state bytes  median ms  slowest ms");
    for (turns, bytes) in [(1, 1000), (100, 1000), (100, 10_000), (1000, 1000)] {
        let (state_bytes, times) = measure(turns, bytes).await?;
        let milliseconds = |time: Duration| time.as_secs_f64() * 1000.0;
        let (median, slowest) =
            (milliseconds(times[SAMPLES / 2]), milliseconds(times[SAMPLES - 1]));
        println!("{turns:5}  {bytes:12}  {state_bytes:11}  {median:9.3}  {slowest:10.3}");
    }
    Ok(())
}

async fn measure(turns: usize, bytes: usize) -> Result<(usize, Vec<Duration>), BoxError> {
    let reached = Arc::new(Mutex::new(Instant::now()));
    let stamp = reached.clone();
    let refund = Tool::new("refund", "", move |_: Value, _| {
        stamp.lock().into_iter().for_each(|mut stamp| *stamp = Instant::now());
        async { Ok("refunded") }
    });
    let lookup = Tool::new("lookup", "", move |_: Value, _| async move {
        Ok("a \"line\"\n ".repeat(bytes / 10))
    });
    let model = Scripted::new(move |request| match request.results().count() {
        turn if turn < turns => Reply::call("lookup", json!({ "page": turn })),
        turn if turn == turns => Reply::call("refund", json!({ "cents": 500 })),
        _ => Reply::say("Done."),
    });
    let agent = Agent::new("Support", model).tool(lookup).tool(refund.needs_approval(true));
    let workflow = Workflow::new([agent])?.max_turns(u32::MAX);
    let saved = workflow.run("Refund my order.").await?.state.to_json();

    let mut times = Vec::new();
    for _ in 0..SAMPLES {
        let began = Instant::now();
        let mut state = RunState::from_json(&saved)?;
        state.approve(&state.interruptions()[0])?;
        workflow.run(state).await?;
        let reached = *reached.lock().map_err(|error| error.to_string())?;
        times.push(reached.checked_duration_since(began).ok_or("the tool was not reached")?);
    }
    times.sort();
    Ok((saved.len(), times))
}
