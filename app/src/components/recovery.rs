//! What a person can do about a run: resolve an unknown outcome, retry it, or cancel it.

use kessai_model::{ExecutionStatus, Permission, Review, ReviewId, Run, RunId, RunStatus};
use leptos::prelude::*;

use super::{Fields, Viewer, agent_text, form_refusal, reloading};
use crate::error::Refusal;

#[derive(Clone, Copy)]
pub struct Recovery {
    resolve: ServerAction<Resolve>,
    retry: ServerAction<Retry>,
    cancel: ServerAction<Cancel>,
}

impl Recovery {
    pub fn new(reload: impl Fn() + Copy + 'static) -> Self {
        Self { resolve: reloading(reload), retry: reloading(reload), cancel: reloading(reload) }
    }

    pub fn controls(self, run: &Run, viewer: &Viewer) -> AnyView {
        let is_unknown = |review: &&Review| {
            review.execution.as_ref().is_some_and(|of| of.status == ExecutionStatus::Unknown)
        };
        let unknown: Vec<_> = run
            .reviews
            .iter()
            .filter(is_unknown)
            .map(|of| (of.id.clone(), of.tool.clone(), of.approved_arguments().to_owned()))
            .collect();
        let may_steer = viewer.may(Permission::Steer) && !run.status.has_ended();
        let id = run.id.to_string();

        let retry =
            (may_steer && run.status == RunStatus::Stuck && unknown.is_empty()).then(|| {
                let id = id.clone();
                view! {
                    <ActionForm action=self.retry>
                        <input type="hidden" name="id" value=id />
                        <button class="button primary">"Retry"</button>
                    </ActionForm>
                }
            });
        let cancel = may_steer.then(|| {
            view! {
                <details>
                    <summary class="button">"Cancel run…"</summary>
                    <ActionForm action=self.cancel>
                        <input type="hidden" name="id" value=id />
                        <button class="button danger">"Cancel it for good"</button>
                    </ActionForm>
                </details>
            }
        });
        // Keyed, so that what is typed for one call stays with that call.
        let unknown = if viewer.may(Permission::Decide) { unknown } else { Vec::new() };
        view! {
            {form_refusal(self.resolve)}
            {form_refusal(self.retry)}
            {form_refusal(self.cancel)}
            {super::kept(unknown.into_iter().map(|(id, tool, text)| (id.clone(), self.resolve_form(id, tool, text))))}
            <div class="controls">{retry}{cancel}</div>
        }
        .into_any()
    }

    fn resolve_form(self, id: ReviewId, tool: String, text: String) -> AnyView {
        view! {
            <ActionForm action=self.resolve attr:class="card resolve">
                <header>
                    <h2>"What did "<span class="tool">{agent_text(&tool)}</span>" do?"</h2>
                    <a class="aside" href=crate::links::review(&id)><code>{id.to_string()}</code></a>
                </header>
                <Fields text />
                <div class="row">
                    <p>"Check the system that it acts on. The call will not run again: the agent is given your words as its result."</p>
                    <input type="hidden" name="id" value=id.to_string() />
                    <textarea name="result" rows="2" required aria-label="What happened" placeholder="What happened"></textarea>
                    <div class="controls">
                        <button class="button" name="took_effect" value="true">"It took effect"</button>
                        <button class="button" name="took_effect" value="false">"It did not take effect"</button>
                    </div>
                </div>
            </ActionForm>
        }
        .into_any()
    }
}

#[server(prefix = "/ui", endpoint = "resolve")]
async fn resolve(id: ReviewId, took_effect: bool, result: String) -> Result<(), Refusal> {
    crate::request::signed_in(async move |engine, actor| {
        let text = Some(kessai_model::Json::string(&result.replace("\r\n", "\n")));
        let (output, error) = if took_effect { (text, None) } else { (None, text) };
        engine.resolve(&actor, &id, kessai_model::ToolResult { output, error }).await?;
        Ok(())
    })
    .await
}

#[server(prefix = "/ui", endpoint = "retry")]
async fn retry(id: RunId) -> Result<(), Refusal> {
    crate::request::signed_in(async move |engine, actor| {
        Ok(engine.retry_run(&actor, &id).await.map(drop)?)
    })
    .await
}

#[server(prefix = "/ui", endpoint = "cancel")]
async fn cancel(id: RunId) -> Result<(), Refusal> {
    crate::request::signed_in(async move |engine, actor| {
        Ok(engine.cancel_run(&actor, &id).await.map(drop)?)
    })
    .await
}
