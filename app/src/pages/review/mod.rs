mod controls;

use kessai_model::{
    GuardrailResult, Permission, Review, ReviewId, ReviewStatus, RunStatus, Transcript, Verdict,
};
use leptos::prelude::*;
use leptos::server_fn::codec::GetUrl;
use leptos_meta::Title;
use leptos_router::hooks::{use_params_map, use_query_map};
use serde::{Deserialize, Serialize};

use self::controls::Controls;
use crate::baseline::{BaselineKind, Baselines};
use crate::components::{
    Frame, Guardrails, JsonValue, Outcome, QueueData, QueueList, Section, Steps, Tone, agent_text,
    arguments_card, decision_bar, folded_text, form_refusal, hides_characters, loaded, moment,
    pill, review_status, run_status, span,
};
use crate::error::Refusal;
use crate::links::{self, Filter};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Desk {
    queue: QueueData,
    review: Review,
    baselines: Baselines,
    run: RunContext,
    is_own_request: bool,
}

/// What a reviewer needs to know of the run around a call.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct RunContext {
    status: RunStatus,
    requested_by: Option<String>,
    /// The results that are not known to be about any one call.
    guardrails: Vec<GuardrailResult>,
    other_calls: Vec<(ReviewId, String, ReviewStatus)>,
    earlier_steps: usize,
    latest_steps: Transcript,
}

#[component]
pub fn ReviewDesk() -> impl IntoView {
    let (params, filter) = (use_params_map(), Filter::in_url());
    let id = Memo::new(move |_| params.read().get("id").unwrap_or_default());
    let query = use_query_map();
    let compare = Memo::new(move |_| query.read().get("compare").unwrap_or_default());
    let data = Resource::new(
        move || (id.get(), filter.get(), compare.get()),
        |(id, filter, compare)| load_review(id, filter, compare),
    );

    let controls = Controls::new(id, data);
    view! {
        <Title text="Review" />
        {loaded(data, move |desk| page(desk, controls))}
    }
}

fn page(desk: Desk, controls: Controls) -> AnyView {
    let (heading, footer, why) =
        (heading(&desk, controls), footer(&desk, controls), why_asked(&desk.review));
    let editor = (desk.review.status == ReviewStatus::Pending).then(|| controls.editor.card());
    let Desk { queue, review, baselines, run, .. } = desk;
    let (viewer, open) = (queue.viewer.clone(), Some(review.id.clone()));
    let outcome = (review.status != ReviewStatus::Pending).then(|| {
        let (review, now) = (review.clone(), viewer.now);
        view! { <section class="card" aria-label="Decision"><Outcome review now /></section> }
    });
    let link = |compare: &str| queue.filter.comparing(&review.id, compare);
    let (arguments, history) =
        (arguments_card(&review, &baselines, link, viewer.now), history(&review, &run));
    let baseline = baselines.chosen;
    let shows_record =
        baseline.as_ref().is_some_and(|baseline| baseline.kind == BaselineKind::Record);
    let before = review.before.filter(|_| !shows_record).map(|json| {
        view! {
            <section class="card">
                <header><h2>"The record as it stands"</h2></header>
                <JsonValue json />
            </section>
        }
    });
    view! {
        <Frame viewer section=Section::Queue>
            <div class="desk open">
                <QueueList data=queue open />
                <main class="review">
                    <div class="sheet" tabindex="0">
                        {heading}
                        <div class="columns">
                            <div class="stack">
                                {outcome}
                                {editor}
                                {arguments}
                                <Guardrails heading="Guardrails on this call" results=review.guardrails baseline />
                                {before}
                                <Guardrails heading="Guardrails in this run" results=run.guardrails />
                            </div>
                            <div class="stack">{why}{other_calls(run.other_calls)}{history}</div>
                        </div>
                    </div>
                    <footer>{form_refusal(controls.decide)}{form_refusal(controls.undo)}{footer}</footer>
                </main>
            </div>
        </Frame>
    }
    .into_any()
}

fn heading(Desk { queue, review, run, .. }: &Desk, controls: Controls) -> AnyView {
    let results = review.guardrails.iter().chain(&run.guardrails);
    let tripped = match results.filter(|result| result.tripped).count() {
        0 => None,
        1 => Some("1 guardrail tripped".to_owned()),
        count => Some(format!("{count} guardrails tripped")),
    };
    let standing = match review.status {
        ReviewStatus::Pending => {
            let left = span(review.deadline.since(queue.viewer.now));
            view! { {moment(review.deadline, format!("Rejected automatically in {left}"))}{controls.pick_box(&review.id)} }.into_any()
        }
        status => review_status(status),
    };
    let viewers = queue.activity.viewers_of(&review.id);
    let facts = [
        ("", review.agent.as_deref()),
        ("MCP server ", review.mcp_server.as_deref()),
        ("workflow ", Some(&review.workflow)),
        ("for ", run.requested_by.as_deref()),
    ];
    let facts = facts.map(|(label, fact)| {
        fact.map(|fact| view! { <li>{(!label.is_empty()).then_some(label)}{agent_text(fact)}</li> })
    });
    view! {
        <header class="page-heading">
            <div class="title">
                <h1 class="tool">{agent_text(&review.tool)}</h1>
                {tripped.map(|label| pill(Tone::Warning, label))}
                {hides_characters(review).then(|| pill(Tone::Warning, "hidden character"))}
                {(!viewers.is_empty()).then(|| pill(Tone::Busy, format!("also viewing: {}", viewers.join(", "))))}
                <span class="aside">{standing}</span>
            </div>
            {review.description.as_deref().map(|text| view! { <div class="description">{folded_text(text)}</div> })}
            <ul class="facts">{facts}</ul>
        </header>
    }
    .into_any()
}

fn why_asked(review: &Review) -> AnyView {
    let tripped = review.guardrails.iter().filter(|result| result.tripped).map(|result| {
        let name = agent_text(result.name.as_deref().unwrap_or("An unnamed guardrail"));
        view! { <p class="row"><strong>{name}</strong>" tripped on it."</p> }
    });
    let tripped = tripped.collect_view();
    let gated = tripped.is_empty().then(|| {
        view! { <p class="row">"Its workflow asks for approval before "<strong>{agent_text(&review.tool)}</strong>" runs."</p> }
    });
    view! { <section class="card"><header><h2>"Why a person is asked"</h2></header>{tripped}{gated}</section> }.into_any()
}

fn other_calls(calls: Vec<(ReviewId, String, ReviewStatus)>) -> Option<AnyView> {
    if calls.is_empty() {
        return None;
    }
    let rows = calls.into_iter().map(|(id, tool, status)| {
        view! { <p class="row"><a class="tool" href=links::review(&id)>{agent_text(&tool)}</a>" "{review_status(status)}</p> }
    });
    let card = view! {
        <section class="card">
            <header><h2>"Also in this pause"</h2></header>
            {rows.collect_view()}
            <p class="row quiet">"The run resumes when all are decided."</p>
        </section>
    };
    Some(card.into_any())
}

fn history(review: &Review, run: &RunContext) -> AnyView {
    let earlier = (run.earlier_steps > 0).then(|| {
        view! { <p class="row quiet">{format!("Earlier steps on the run’s page: {}", run.earlier_steps)}</p> }
    });
    view! {
        <section class="card">
            <header>
                <h2>"Run so far"</h2>
                <a class="aside" href=links::run(&review.run_id)>"Open run"</a>
            </header>
            {earlier}
            <Steps transcript=run.latest_steps.clone() />
            <p class="row quiet">"The run is now "{run_status(run.status)}</p>
        </section>
    }
    .into_any()
}

fn footer(Desk { queue, review, is_own_request, .. }: &Desk, controls: Controls) -> AnyView {
    let note = |words: &'static str| view! { <p class="notice">{words}</p> };
    if review.status != ReviewStatus::Pending {
        let next = queue.page.reviews.iter().find(|other| other.status == ReviewStatus::Pending);
        // On the left, where the second click of a double click cannot land on it.
        return next
            .map(|next| queue.filter.at(&links::review(&next.id)))
            .map(|href| view! { <div class="decision-bar"><a class="button" href=href>"Next call"</a></div> })
            .into_any();
    }
    if !queue.viewer.may(Permission::Decide) {
        return note("Your role lets you read calls, but not decide them.").into_any();
    }
    if let Some(verdict) = queue.activity.staged_on(&review.id) {
        let (id, verb) = (
            review.id.to_string(),
            if verdict == Verdict::Approve { "approved" } else { "rejected" },
        );
        return view! {
            <ActionForm action=controls.undo attr:class="decision-bar staged">
                <input type="hidden" name="id" value=id />
                <p>{format!("You {verb} this. It takes effect in a few seconds.")}</p>
                <button class="button" data-key="u">"Take it back"</button>
            </ActionForm>
        }
        .into_any();
    }
    view! {
        {is_own_request.then(|| note("You requested this call, so someone else must approve it."))}
        {decision_bar(review, *is_own_request, controls.decide, controls.editor, controls.id)}
    }
    .into_any()
}

#[server(prefix = "/ui", endpoint = "review", input = GetUrl)]
async fn load_review(
    id: String,
    #[server(default)] filter: Filter,
    #[server(default)] compare: String,
) -> Result<Desk, Refusal> {
    const LATEST_STEPS: usize = 20;

    crate::request::signed_in(async move |engine, actor| {
        let review = engine.review(&actor, &id.parse().map_err(|_| Refusal::NotFound)?).await?;
        let filter = Filter { project: review.project.clone(), ..filter };
        let queue = QueueData::load(&engine, &actor, filter).await?;
        let run = engine.run(&actor, &review.run_id).await?;
        let mut steps = engine.transcript(&actor, &run.id, Some(review.pause)).await?;

        let last_approved = engine.last_approved(&actor, &review).await?;
        let baselines = Baselines::of(&review, &run.reviews, last_approved, &compare);
        let earlier_steps = steps.len().saturating_sub(LATEST_STEPS);
        let of_calls: Vec<_> =
            run.reviews.iter().flat_map(|call| call.guardrails.clone()).collect();
        let others = run
            .reviews
            .into_iter()
            .filter(|call| call.pause == review.pause && call.id != review.id);
        let is_own_request = actor.is(run.requested_by.as_deref());
        let run = RunContext {
            status: run.status,
            requested_by: run.requested_by,
            guardrails: GuardrailResult::without(run.guardrails, &of_calls),
            other_calls: others.map(|call| (call.id, call.tool, call.status)).collect(),
            earlier_steps,
            latest_steps: steps.split_off(earlier_steps),
        };
        Ok(Desk { queue, review, baselines, run, is_own_request })
    })
    .await
}
