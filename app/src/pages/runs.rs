use kessai_model::{RunSummary, Timestamp, WorkflowInfo};
use leptos::prelude::*;
use leptos::server_fn::codec::GetUrl;
use leptos_meta::Title;
use serde::{Deserialize, Serialize};

use crate::browser::on_change;
use crate::components::{
    Frame, Section, StartRun, Viewer, WorkflowCards, agent_text, ago, chip, loaded, run_status,
};
use crate::error::Refusal;
use crate::links::{self, Filter};

const STATUSES: [(&str, &str); 9] = [
    ("All", ""),
    ("Paused", "paused"),
    ("Ready", "ready"),
    ("Running", "running"),
    ("Stuck", "stuck"),
    ("Completed", "completed"),
    ("Blocked", "blocked"),
    ("Failed", "failed"),
    ("Cancelled", "cancelled"),
];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunsData {
    viewer: Viewer,
    filter: Filter,
    runs: Vec<RunSummary>,
    next_cursor: Option<String>,
    workflows: Vec<WorkflowInfo>,
}

#[component]
pub fn Runs() -> impl IntoView {
    let filter = Filter::in_url();
    let data = Resource::new(move || filter.get(), load_runs);
    on_change(move || data.refetch());
    let start = ServerAction::<StartRun>::new();
    view! {
        <Title text="Runs" />
        {loaded(data, move |data| page(data, start))}
    }
}

fn page(
    RunsData { viewer, filter, runs, next_cursor, workflows }: RunsData,
    start: ServerAction<StartRun>,
) -> AnyView {
    let chips = STATUSES.map(|(label, status)| {
        chip(label, filter.with_status(status).at("/runs"), filter.status == status)
    });
    let more = next_cursor.map(|cursor| {
        view! { <a class="more" href=filter.with_cursor(&cursor).at("/runs")>"Older runs"</a> }
    });
    let workflows = view! { <WorkflowCards workflows viewer=viewer.clone() start /> };
    let table = if runs.is_empty() {
        view! { <p class="nothing">"No runs here."</p> }.into_any()
    } else {
        let rows = runs.iter().map(|run| row(run, viewer.now)).collect_view();
        view! {
            <table class="runs">
                <thead>
                    <tr>
                        <th>"Workflow"</th>
                        <th>"Status"</th>
                        <th>"Latest call, or what blocked it"</th>
                        <th>"Requested by"</th>
                        <th>"Started"</th>
                    </tr>
                </thead>
                <tbody>{rows}</tbody>
            </table>
        }
        .into_any()
    };
    view! {
        <Frame viewer section=Section::Runs>
            <main class="sheet">
                <header class="page-heading">
                    <h1>"Runs"</h1>
                </header>
                <div class="stack">
                    {workflows}
                    <div class="chips">{chips}</div>
                    <div class="card">{table}{more}</div>
                </div>
            </main>
        </Frame>
    }
    .into_any()
}

fn row(run: &RunSummary, now: Timestamp) -> AnyView {
    let (name, detail) = match &run.tripwire {
        Some(result) => (result.name.as_deref(), Some(result.output_info.as_str())),
        None => (run.tool.as_deref(), run.summary.as_deref()),
    };
    view! {
        <tr>
            <td><a href=links::run(&run.id)>{agent_text(&run.workflow)}</a></td>
            <td>{run_status(run.status)}</td>
            <td class="call">
                <span class="tool">{name.map(agent_text)}</span>" "
                {detail.map(agent_text)}
            </td>
            <td>{run.requested_by.as_deref().map(agent_text)}</td>
            <td>{ago(run.created_at, now)}</td>
        </tr>
    }
    .into_any()
}

#[server(prefix = "/ui", endpoint = "runs", input = GetUrl)]
async fn load_runs(#[server(default)] filter: Filter) -> Result<RunsData, Refusal> {
    crate::request::signed_in(async move |engine, actor| {
        let viewer = Viewer::load(&engine, &actor, &filter.project).await?;
        let query = kessai_model::RunQuery {
            project: Some(viewer.project.clone()),
            status: links::parsed(&filter.status)?,
            cursor: links::parsed(&filter.cursor)?,
            ..Default::default()
        };
        let list = engine.run_summaries(&actor, &query).await?;
        let workflows = engine.workflows(&actor, Some(&viewer.project)).await?;
        Ok(RunsData { viewer, filter, runs: list.runs, next_cursor: list.next_cursor, workflows })
    })
    .await
}
