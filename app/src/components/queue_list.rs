//! The list beside a review.

use std::time::Duration;

use kessai_model::{Activity, ReviewId, ReviewPage, ReviewStatus, Timestamp, Verdict};
use leptos::prelude::*;
use serde::{Deserialize, Serialize};

use super::queue_tools::{groups, queue_tools};
use super::{Tone, Viewer, agent_text, ago, pill, span};
use crate::browser::{Row, Rows};
use crate::links::{self, Filter};

const DUE_SOON: Duration = Duration::from_secs(15 * 60);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct QueueData {
    pub viewer: Viewer,
    pub filter: Filter,
    pub page: ReviewPage,
    pub activity: Activity,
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
            workflow: Some(filter.workflow.trim().into()),
            tool: Some(filter.tool.trim().into()),
            flagged: links::parsed(&filter.flagged)?,
            due_within: links::parsed(&filter.due)?,
            sort: links::parsed(&filter.sort)?,
            limit: None,
        };
        let activity = engine.activity(actor, &viewer.project).await?;
        let page = engine.reviews(actor, &query).await?;
        Ok(Self {
            filter: Filter { project: viewer.home().project, ..filter },
            viewer,
            page,
            activity,
        })
    }
}

#[component]
pub fn QueueList(data: QueueData, open: Option<ReviewId>) -> AnyView {
    let QueueData { viewer, filter, page, activity } = data;
    let rows = expect_context::<Rows>().arrange(&filter, open.as_ref(), &page.reviews);
    let nothing = rows.is_empty().then(|| {
        let is_filtered = filter != viewer.home().with_status(&filter.status);
        view! { <p class="nothing">{if is_filtered { "No call matches." } else { "No calls here." }}</p> }
    });
    let rows = rows.iter().map(|shown| {
        let href = filter.at(&links::review(&shown.review.id));
        row(shown, href, open.as_ref() == Some(&shown.review.id), &activity, viewer.now)
    });
    let more = page.next_cursor.as_ref().map(|cursor| {
        view! { <a class="more" href=filter.with_cursor(cursor.as_str()).at("/")>"Newer calls"</a> }
    });
    view! {
        <nav class="queue" aria-label="Queue">
            {queue_tools(&filter, &page.reviews)}
            <div class="queue-rows">
                <ul>{rows.collect_view()}</ul>
                {nothing}
                {more}
            </div>
            {groups(&page.reviews)}
        </nav>
    }
    .into_any()
}

fn row(
    Row { review, is_gone }: &Row,
    href: String,
    is_open: bool,
    activity: &Activity,
    now: Timestamp,
) -> AnyView {
    let (left, is_pending) = (review.deadline.since(now), review.status == ReviewStatus::Pending);
    let staged = activity.staged_on(&review.id);
    let standing = match staged {
        _ if *is_gone => "settled".into(),
        Some(Verdict::Approve) => "approving".into(),
        Some(Verdict::Reject) => "rejecting".into(),
        None if is_pending => format!("{} left", span(left)),
        None => review.status.to_string(),
    };
    let age = match is_pending {
        true => format!("waiting {}", span(now.since(review.created_at))).into_any(),
        false => ago(review.created_at, now),
    };
    let viewers = activity.viewers_of(&review.id);
    let viewers = (!viewers.is_empty()).then(
        || view! { <span class="viewers">{format!("{} viewing · ", viewers.join(", "))}</span> },
    );
    let (picked, id) = (expect_context::<Rows>().picked, review.id.clone());
    view! {
        <li>
            <a
                href=href
                class:current=is_open
                class:gone=*is_gone || staged.is_some()
                class:picked=move || picked.read().contains(&id)
                aria-current=is_open.then_some("true")
            >
                <span class="headline">
                    <span class="tool">{agent_text(&review.tool)}</span>
                    {review.flagged.then(|| pill(Tone::Warning, "flagged"))}
                    <span class="aside" class:urgent=is_pending && !is_gone && left < DUE_SOON>{standing}</span>
                </span>
                <span class="summary">{agent_text(&review.summary)}</span>
                <span class="origin">
                    {viewers}
                    {agent_text(&review.workflow)}" · "
                    {review.agent.as_deref().map(|agent| view! { {agent_text(agent)}" · " })}
                    {age}
                </span>
            </a>
        </li>
    }
    .into_any()
}
