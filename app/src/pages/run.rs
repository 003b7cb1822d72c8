use kessai_model::{Review, Run, RunStatus, Timestamp, Transcript};
use leptos::prelude::*;
use leptos::server_fn::codec::GetUrl;
use leptos_meta::Title;
use leptos_router::hooks::use_params_map;
use serde::{Deserialize, Serialize};

use crate::browser::on_change;
use crate::components::{
    Fields, Frame, Guardrails, JsonValue, Outcome, Recovery, Section, Steps, Tone, Viewer,
    agent_text, ago, follow_run, loaded, pill, review_status, run_status,
};
use crate::error::Refusal;
use crate::links;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunData {
    viewer: Viewer,
    run: Run,
    transcript: Transcript,
    has_worker: bool,
}

#[component]
pub fn RunDetail() -> impl IntoView {
    let params = use_params_map();
    let data = Resource::new(move || params.read().get("id").unwrap_or_default(), load_run);
    let unended = RwSignal::new(None);
    Effect::new(move || {
        data.with(|data| match data {
            Some(Ok(data)) => {
                unended.set((!data.run.status.has_ended()).then(|| data.run.id.clone()))
            }
            // Keeps listening through a restart of the server.
            Some(Err(Refusal::Unavailable)) | None => {}
            Some(Err(_)) => unended.set(None),
        });
    });
    let writing = follow_run(Memo::new(move |_| unended.get()), move || data.refetch());
    on_change(move || data.refetch());
    let recovery = Recovery::new(move || data.refetch());
    view! {
        <Title text="Run" />
        {loaded(data, move |data| page(data, writing, recovery))}
    }
}

fn page(data: RunData, writing: ReadSignal<String>, recovery: Recovery) -> AnyView {
    let RunData { viewer, run, transcript, has_worker } = data;
    let (now, heading, standing) =
        (viewer.now, heading(&run, viewer.now), standing(&run, has_worker));
    let controls = recovery.controls(&run, &viewer);
    let card = |title: &'static str, body: AnyView| {
        view! { <section class="card" aria-label=title><header><h2>{title}</h2></header>{body}</section> }
    };
    let output =
        run.output.map(|json| card("Final output", view! { <JsonValue json /> }.into_any()));
    let metadata = (!run.metadata.is_null())
        .then(|| card("Metadata", view! { <JsonValue json=run.metadata /> }.into_any()));
    let history = (!transcript.is_empty()).then(|| {
        let title =
            if run.built_in || run.pauses == 0 { "Transcript" } else { "Up to its latest pause" };
        card(title, view! { <Steps transcript /> }.into_any())
    });
    let writing = move || {
        let text = writing.get();
        let body = view! { <div class="prose">{agent_text(&text)}</div> }.into_any();
        (!text.is_empty()).then(|| card("The agent is writing", body))
    };
    let calls = (!run.reviews.is_empty()).then(|| {
        view! {
            <h2 class="group-heading">"Reviewed calls"</h2>
            {run.reviews.into_iter().map(|review| call(review, now)).collect_view()}
        }
    });
    view! {
        <Frame viewer section=Section::Runs>
            <main class="sheet" tabindex="0">
                {heading}
                <div class="columns">
                    <div class="stack">
                        {standing}
                        {controls}
                        {writing}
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
fn standing(run: &Run, has_worker: bool) -> Option<AnyView> {
    let (class, words) = match run.status {
        RunStatus::Completed => return None,
        RunStatus::Paused => ("notice", "It resumes when every call below is decided."),
        RunStatus::Ready if !has_worker => (
            "notice warning",
            "It is waiting for a worker of this workflow and version, and none is connected.",
        ),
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
                {review.kind.is_held().then(|| pill(Tone::Plain, "held by a guardrail"))}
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
        let transcript = engine.transcript(&actor, &run.id, None).await?;
        let has_worker = run.status != RunStatus::Ready || {
            let workflows = engine.workflows(&actor, Some(&run.project)).await?;
            workflows.iter().any(|of| {
                of.has_worker && (&of.workflow, &of.version) == (&run.workflow, &run.version)
            })
        };
        Ok(RunData { viewer, run, transcript, has_worker })
    })
    .await
}
