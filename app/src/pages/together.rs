//! Several calls on one page: what they share, how they differ, and one form for all.

use std::collections::BTreeMap;

use kessai_model::json::Node;
use kessai_model::{Permission, Review, ReviewId, ReviewStatus, Verdict};
use leptos::prelude::*;
use leptos::server_fn::codec::GetUrl;
use leptos_meta::Title;
use leptos_router::hooks::use_query_map;
use serde::{Deserialize, Serialize};

use crate::baseline::value_of;
use crate::browser::{Rows, on_change};
use crate::components::{
    Fields, Frame, Section, Tone, Viewer, agent_text, form_refusal, hides_characters, loaded, pill,
    reloading, review_status,
};
use crate::error::Refusal;
use crate::links;

#[cfg(feature = "ssr")]
const MOST: usize = 100;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Calls {
    viewer: Viewer,
    /// Each with whether a guardrail has tripped in its run.
    reviews: Vec<(Review, bool)>,
}

#[component]
pub fn Together() -> impl IntoView {
    let query = use_query_map();
    let data = Resource::new(move || query.read().get("ids").unwrap_or_default(), load_together);
    let action = reloading::<DecideTogether>(move || data.refetch());
    on_change(move || data.refetch());
    let picked = expect_context::<Rows>().picked;
    Effect::new(move || picked.set(Vec::new()));
    view! {
        <Title text="Decide together" />
        {loaded(data, move |data| page(data, action))}
    }
}

fn page(Calls { viewer, reviews }: Calls, action: ServerAction<DecideTogether>) -> AnyView {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (review, is_flagged) in reviews {
        groups
            .entry((review.tool.clone(), origin(&review)))
            .or_default()
            .push((review, is_flagged));
    }
    let may_decide = viewer.may(Permission::Decide);
    let groups = groups
        .into_iter()
        .map(|((tool, origin), calls)| group(&tool, &origin, &calls, may_decide))
        .collect_view();
    let failures = move || {
        let failures = action.value().get()?.ok().filter(|failures| !failures.is_empty())?;
        let items = failures.into_iter().map(|(id, why)| view! { <li><a href=links::review(&id)>{id.to_string()}</a>": "{why.to_string()}</li> });
        Some(
            view! { <div class="notice bad" role="alert">"These were not decided:"<ul>{items.collect_view()}</ul></div> },
        )
    };
    let bar = may_decide.then(|| {
        view! {
            <div class="decision-bar">
                <textarea name="message" rows="1" maxlength="10000" placeholder="Message for each" aria-label="Message"></textarea>
                <button class="button danger" name="verdict" value="reject">"Reject ticked"</button>
                <button class="button approve" name="verdict" value="approve">"Approve ticked"</button>
            </div>
        }
    });
    view! {
        <Frame viewer section=Section::Queue>
            <main class="together">
                <ActionForm action attr:class="review">
                    <div class="sheet" tabindex="0">
                        <header class="page-heading">
                            <h1>"Decide together"</h1>
                            <p class="quiet">"Each ticked call gets its own decision, at once and with no undo. One that needs a closer look starts unticked."</p>
                        </header>
                        <div class="stack">{groups}</div>
                    </div>
                    <footer>{form_refusal(action)}{failures}{bar}</footer>
                </ActionForm>
            </main>
        </Frame>
    }
    .into_any()
}

/// A name can mean another tool on another server, or to another agent.
fn origin(review: &Review) -> [Option<String>; 4] {
    [
        Some(review.kind.as_str().replace('_', " ")),
        review.mcp_server.as_ref().map(|server| format!("MCP server {server}")),
        review.agent.clone(),
        Some(review.workflow.clone()),
    ]
}

fn group(
    tool: &str,
    origin: &[Option<String>],
    calls: &[(Review, bool)],
    may_decide: bool,
) -> AnyView {
    let fields = |review: &Review| match value_of(review.kind, &review.arguments) {
        Node::Object(fields) if review.problem.is_none() => fields,
        whole => vec![("(all)".into(), whole)],
    };
    let all: Vec<_> = calls.iter().map(|(review, _)| fields(review)).collect();
    let shared: Vec<_> = all[0]
        .iter()
        .filter(|field| all.len() > 1 && all.iter().all(|other| other.contains(field)))
        .cloned()
        .collect();
    let rows = calls.iter().zip(all).map(|((review, is_flagged), mut own)| {
        own.retain(|field| !shared.contains(field));
        row(review, *is_flagged, may_decide, own)
    });
    let rows = rows.collect_view();
    let shared = (!shared.is_empty()).then(|| {
        view! { <p class="row quiet">"The same in all:"</p><Fields text=Node::Object(shared).to_string() /> }
    });
    view! {
        <section class="card">
            <header><h2 class="tool">{agent_text(tool)}</h2><span class="aside">{agent_text(&origin.iter().flatten().cloned().collect::<Vec<_>>().join(" · "))}</span></header>
            {shared}
            {rows}
        </section>
    }
    .into_any()
}

fn row(review: &Review, is_flagged: bool, may_decide: bool, own: Vec<(String, Node)>) -> AnyView {
    let warnings = [
        (is_flagged, "flagged"),
        (review.problem.is_some(), "cannot be approved"),
        (hides_characters(review), "hidden character"),
    ];
    let is_plain = warnings.iter().all(|(applies, _)| !applies);
    let warnings = warnings.map(|(applies, label)| applies.then(|| pill(Tone::Warning, label)));
    let mark = match review.status {
        ReviewStatus::Pending if may_decide => view! {
            <label class="check"><input type="checkbox" name=format!("digests[{}]", review.id) value=review.digest.clone() checked=is_plain />"Decide"</label>
        }
        .into_any(),
        status => review_status(status),
    };
    let differences = match own.is_empty() {
        true => view! { <p class="row quiet">"Nothing differs."</p> }.into_any(),
        false => view! { <Fields text=Node::Object(own).to_string() /> }.into_any(),
    };
    view! {
        <div class="one-of-several">
            <div class="row">{mark}{warnings}<a href=links::review(&review.id)>"Open"</a></div>
            <div>{differences}</div>
        </div>
    }
    .into_any()
}

#[server(prefix = "/ui", endpoint = "together", input = GetUrl)]
async fn load_together(#[server(default)] ids: String) -> Result<Calls, Refusal> {
    crate::request::signed_in(async move |engine, actor| {
        let ids: std::collections::BTreeSet<_> = ids.split(',').collect();
        if ids.len() > MOST {
            return Err(Refusal::BadRequest);
        }
        let mut reviews = Vec::new();
        for id in ids {
            let review = engine.review(&actor, &id.parse().map_err(|_| Refusal::NotFound)?).await?;
            let is_flagged = engine.is_flagged(&actor, &review).await?;
            reviews.push((review, is_flagged));
        }
        Ok(Calls { viewer: Viewer::load(&engine, &actor, &reviews[0].0.project).await?, reviews })
    })
    .await
}

/// Gives those that could not be decided.
#[server(prefix = "/ui", endpoint = "decide_together")]
async fn decide_together(
    #[server(default)] digests: BTreeMap<String, String>,
    verdict: Verdict,
    #[server(default)] message: String,
) -> Result<Vec<(ReviewId, Refusal)>, Refusal> {
    crate::request::signed_in(async move |engine, actor| {
        if digests.is_empty() || digests.len() > MOST {
            return Err(Refusal::NothingTicked);
        }
        let ids = digests.keys().map(|id| id.parse().map_err(|_| Refusal::BadRequest));
        let mut failures = Vec::new();
        for (id, digest) in
            ids.collect::<Result<Vec<ReviewId>, _>>()?.into_iter().zip(digests.into_values())
        {
            let message = Some(message.replace("\r\n", "\n"));
            let request =
                kessai_model::DecisionRequest { verdict, digest, arguments: None, message };
            failures.extend(
                engine.decide(&actor, &id, request).await.err().map(|error| (id, error.into())),
            );
        }
        Ok(failures)
    })
    .await
}
