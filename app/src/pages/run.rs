use std::time::Duration;

use kessai_model::{Review, Run, RunStatus, Timestamp, Transcript};
use leptos::prelude::*;
use leptos::server_fn::codec::GetUrl;
use leptos_meta::Title;
use leptos_router::hooks::use_params_map;
use serde::{Deserialize, Serialize};

use crate::components::{
    Fields, Frame, Guardrails, JsonValue, Outcome, Section, Steps, Viewer, agent_text, ago, loaded,
    review_status, run_status,
};
use crate::error::Refusal;
use crate::links;

const REFRESH: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunData {
    viewer: Viewer,
    run: Run,
    transcript: Transcript,
}

#[component]
pub fn RunDetail() -> impl IntoView {
    let params = use_params_map();
    let data = Resource::new(move || params.read().get("id").unwrap_or_default(), load_run);
    // Follows a run while a worker has it, and rides out a restart of the server.
    Effect::new(move || {
        let is_moving = data.with(|data| match data {
            Some(Ok(data)) => matches!(data.run.status, RunStatus::Ready | RunStatus::Running),
            Some(Err(refusal)) => *refusal == Refusal::Unavailable,
            None => false,
        });
        if is_moving && let Ok(timer) = set_timeout_with_handle(move || data.refetch(), REFRESH) {
            on_cleanup(move || timer.clear());
        }
    });
    view! {
        <Title text="Run" />
        {loaded(data, page)}
    }
}

fn page(RunData { viewer, run, transcript }: RunData) -> AnyView {
    let (now, heading, standing) = (viewer.now, heading(&run, viewer.now), standing(&run));
    let card = |title: &'static str, body: AnyView| {
        view! { <section class="card" aria-label=title><header><h2>{title}</h2></header>{body}</section> }
    };
    let output =
        run.output.map(|json| card("Final output", view! { <JsonValue json /> }.into_any()));
    let metadata = (!run.metadata.is_null())
        .then(|| card("Metadata", view! { <JsonValue json=run.metadata /> }.into_any()));
    let history = (!transcript.is_empty())
        .then(|| card("Up to its latest pause", view! { <Steps transcript /> }.into_any()));
    let calls = (!run.reviews.is_empty()).then(|| {
        view! {
            <h2 class="group-heading">"Reviewed calls"</h2>
            {run.reviews.into_iter().map(|review| call(review, now)).collect_view()}
        }
    });
    view! {
        <Frame viewer section=Section::Runs>
            <main class="sheet">
                {heading}
                <div class="columns">
                    <div class="stack">
                        {standing}
                        {output}
                        {calls}
                        <Guardrails heading="Guardrails" results=run.guardrails />
                    </div>
                    <div class="stack">{history}{metadata}</div>
                </div>
            </main>
        </Frame>
    }
    .into_any()
}

fn heading(run: &Run, now: Timestamp) -> AnyView {
    view! {
        <header class="page-heading">
            <div class="title">
                <h1>{agent_text(&run.workflow)}</h1>
                {run_status(run.status)}
                <code class="aside">{run.id.to_string()}</code>
            </div>
            <ul class="facts">
                <li>"Started "{ago(run.created_at, now)}</li>
                {run.version.as_deref().map(|version| view! { <li>"version "{agent_text(version)}</li> })}
                {run.requested_by.as_deref().map(|person| view! { <li>"for "{agent_text(person)}</li> })}
            </ul>
        </header>
    }
    .into_any()
}

/// What the run is waiting for, or why it ended without an output.
fn standing(run: &Run) -> Option<AnyView> {
    let (class, words) = match run.status {
        RunStatus::Completed => return None,
        RunStatus::Paused => ("notice", "It resumes when every call below is decided."),
        RunStatus::Ready => ("notice", "It is waiting for a worker of this workflow and version."),
        RunStatus::Running => ("notice", "A worker is running it."),
        RunStatus::Stuck => ("notice bad", "It needs a person."),
        RunStatus::Blocked => ("notice bad", "A guardrail stopped it."),
        RunStatus::Failed => ("notice bad", "It failed."),
        RunStatus::Cancelled => ("notice", "It will not resume."),
    };
    let reason = run.reason.as_deref().map(|reason| view! { " "{agent_text(reason)} });
    Some(view! { <p class=class role="status">{words}{reason}</p> }.into_any())
}

fn call(review: Review, now: Timestamp) -> AnyView {
    let (tool, status) = (agent_text(&review.tool), review_status(review.status));
    let (href, text) = (links::review(&review.id), review.arguments.clone());
    view! {
        <section class="card">
            <header>
                <h3 class="tool">{tool}</h3>
                {status}
                <a class="aside" href=href>"Open review"</a>
            </header>
            <Fields text />
            <Outcome review now />
        </section>
    }
    .into_any()
}

#[server(prefix = "/ui", endpoint = "run", input = GetUrl)]
async fn load_run(id: String) -> Result<RunData, Refusal> {
    crate::request::signed_in(async move |engine, actor| {
        let run = engine.run(&actor, &id.parse().map_err(|_| Refusal::NotFound)?).await?;
        let viewer = Viewer::load(&engine, &actor, &run.project).await?;
        let transcript = engine.transcript(&actor, &run.id, run.pauses).await?;
        Ok(RunData { viewer, run, transcript })
    })
    .await
}
