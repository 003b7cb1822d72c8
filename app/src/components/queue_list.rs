//! The list beside a review.

use std::time::Duration;

use kessai_model::{ReviewId, ReviewPage, ReviewStatus, ReviewSummary, Timestamp};
use leptos::prelude::*;
use leptos_router::components::Form;
use serde::{Deserialize, Serialize};

use super::{Tone, Viewer, agent_text, ago, chip, pill, span};
use crate::links::{self, Filter};

const DUE_SOON: Duration = Duration::from_secs(15 * 60);
const STATUSES: [(&str, &str); 4] =
    [("Pending", ""), ("Approved", "approved"), ("Rejected", "rejected"), ("Expired", "expired")];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct QueueData {
    pub viewer: Viewer,
    pub filter: Filter,
    pub page: ReviewPage,
}

#[cfg(feature = "ssr")]
impl QueueData {
    pub async fn load(
        engine: &kessai_engine::Engine,
        actor: &kessai_engine::Actor,
        filter: Filter,
    ) -> Result<Self, crate::error::Refusal> {
        let viewer = Viewer::load(engine, actor, &filter.project).await?;
        let query = kessai_model::ReviewQuery {
            project: Some(viewer.project.clone()),
            status: links::parsed(&filter.status)?.or(Some(ReviewStatus::Pending)),
            q: Some(filter.q.clone()),
            cursor: links::parsed(&filter.cursor)?,
            limit: None,
        };
        let page = engine.reviews(actor, &query).await?;
        Ok(Self { filter: Filter { project: viewer.home().project, ..filter }, viewer, page })
    }
}

#[component]
pub fn QueueList(data: QueueData, open: Option<ReviewId>) -> AnyView {
    let QueueData { viewer, filter, page } = data;
    let chips = STATUSES.map(|(label, status)| {
        chip(label, filter.with_status(status).at("/"), filter.status == status)
    });
    let rows = page.reviews.iter().map(|review| {
        let href = filter.at(&links::review(&review.id));
        row(review, href, open.as_ref() == Some(&review.id), viewer.now)
    });
    let rows = rows.collect_view();
    let nothing = page.reviews.is_empty().then(|| {
        let words = if filter.q.is_empty() { "No calls here." } else { "No call matches." };
        view! { <p class="nothing">{words}</p> }
    });
    let more = page.next_cursor.map(|cursor| {
        view! { <a class="more" href=filter.with_cursor(cursor.as_str()).at("/")>"Newer calls"</a> }
    });
    let kept = [("project", filter.project), ("status", filter.status)].map(|(name, value)| {
        (!value.is_empty()).then(|| view! { <input type="hidden" name=name value=value /> })
    });
    view! {
        <nav class="queue" aria-label="Queue">
            <div class="queue-tools">
                <Form action="/">
                    {kept}
                    {search_box(filter.q)}
                </Form>
                <div class="chips">{chips}</div>
            </div>
            <div class="queue-rows">
                <ul>{rows}</ul>
                {nothing}
                {more}
            </div>
        </nav>
    }
    .into_any()
}

/// Keyed, so that it follows the URL but keeps what was typed before hydration.
fn search_box(text: String) -> AnyView {
    const LABEL: &str = "Search tools and arguments";
    let input = |text: String| {
        view! { <input type="search" name="q" value=text maxlength="80" placeholder=LABEL aria-label=LABEL /> }
    };
    view! { <For each=move || [text.clone()] key=Clone::clone children=input /> }.into_any()
}

fn row(review: &ReviewSummary, href: String, is_open: bool, now: Timestamp) -> AnyView {
    let (left, is_pending) = (review.deadline.since(now), review.status == ReviewStatus::Pending);
    let (due, age) = if is_pending {
        let waiting = format!("waiting {}", span(now.since(review.created_at)));
        (format!("{} left", span(left)), waiting.into_any())
    } else {
        (review.status.to_string(), ago(review.created_at, now))
    };
    view! {
        <li>
            <a href=href class:current=is_open aria-current=is_open.then_some("true")>
                <span class="headline">
                    <span class="tool">{agent_text(&review.tool)}</span>
                    {review.flagged.then(|| pill(Tone::Warning, "flagged"))}
                    <span class="aside" class:urgent=is_pending && left < DUE_SOON>{due}</span>
                </span>
                <span class="summary">{agent_text(&review.summary)}</span>
                <span class="origin">
                    {agent_text(&review.workflow)}" · "
                    {review.agent.as_deref().map(|agent| view! { {agent_text(agent)}" · " })}
                    {age}
                </span>
            </a>
        </li>
    }
    .into_any()
}
