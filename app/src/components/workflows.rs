use kessai_model::{Permission, WorkflowInfo};
use leptos::prelude::*;

use super::{Tone, Viewer, agent_text, form_refusal, pill};
use crate::error::Refusal;

/// Which workflows have a worker, and a form that starts a built-in one.
#[component]
pub fn WorkflowCards(
    workflows: Vec<WorkflowInfo>,
    viewer: Viewer,
    start: ServerAction<StartRun>,
) -> AnyView {
    if workflows.is_empty() {
        return ().into_any();
    }
    let built_in = workflows.iter().filter(|of| of.built_in && viewer.may(Permission::Start));
    let options: Vec<_> = built_in
        .map(|of| view! { <option value=of.workflow.clone()>{of.workflow.clone()}</option> })
        .collect();
    let form = (!options.is_empty()).then(|| {
        view! {
            {form_refusal(start)}
            <ActionForm action=start attr:class="start-run">
                <input type="hidden" name="project" value=viewer.project />
                <select name="workflow" aria-label="Workflow">{options}</select>
                <textarea name="input" rows="1" required aria-label="Input" placeholder="What to ask of the agent"></textarea>
                <button class="button primary" disabled=move || start.pending().get()>"Start run"</button>
            </ActionForm>
        }
    });
    view! {
        <ul class="workflows" aria-label="Workflows">{workflows.iter().map(card).collect_view()}</ul>
        {form}
    }
    .into_any()
}

fn card(info: &WorkflowInfo) -> AnyView {
    let worker = match (info.built_in, info.has_worker, info.ready_runs) {
        (true, ..) => pill(Tone::Good, "built in"),
        (_, true, _) => pill(Tone::Good, "worker connected"),
        (_, false, 0) => pill(Tone::Plain, "no worker"),
        (_, false, waiting) => pill(Tone::Warning, format!("no worker, {waiting} waiting")),
    };
    view! {
        <li>
            <strong>{agent_text(&info.workflow)}</strong>
            {info.version.as_deref().map(|version| view! { <code class="quiet">{agent_text(version)}</code> })}
            {worker}
        </li>
    }
    .into_any()
}

#[server(prefix = "/ui", endpoint = "start_run")]
pub async fn start_run(project: String, workflow: String, input: String) -> Result<(), Refusal> {
    let request = crate::request::Request::try_current().ok_or(Refusal::Unavailable)?;
    crate::request::signed_in(async move |engine, actor| {
        let input = Some(kessai_model::Json::string(&input.replace("\r\n", "\n")));
        let new = kessai_model::NewRun { workflow, input, ..Default::default() };
        let run = engine.create_run(&actor, Some(&project), new, None).await?;
        request.go_to(&crate::links::run(&run.id));
        Ok(())
    })
    .await
}
