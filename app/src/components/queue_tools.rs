//! Search, filters and groups, above the queue's rows.

use std::collections::{BTreeMap, BTreeSet};

use kessai_model::{ReviewId, ReviewStatus, ReviewSummary};
use leptos::prelude::*;
use leptos_router::components::Form;

use super::{agent_text, chip, kept};
use crate::browser::Rows;
use crate::links::{self, Filter};

const STATUSES: [(&str, &str); 4] =
    [("Pending", ""), ("Approved", "approved"), ("Rejected", "rejected"), ("Expired", "expired")];

pub fn queue_tools(filter: &Filter, reviews: &[ReviewSummary]) -> AnyView {
    let statuses = STATUSES.map(|(label, status)| {
        chip(label, filter.with_status(status).at("/"), filter.status == status)
    });
    let names = |name: fn(&ReviewSummary) -> &String| {
        reviews.iter().map(name).cloned().collect::<BTreeSet<_>>()
    };
    let (workflows, tools) = (names(|review| &review.workflow), names(|review| &review.tool));
    let suggestions = [("workflows", workflows), ("tools", tools)].map(|(id, names)| {
        view! { <datalist id=id>{names.into_iter().map(|name| view! { <option value=name></option> }).collect_view()}</datalist> }
    });

    view! {
        <div class="queue-tools">
            {kept([(filter.clone(), search_form(filter.clone()))])}
            <div class="chips">{statuses}</div>
            {suggestions}
        </div>
    }
    .into_any()
}

fn search_form(filter: Filter) -> AnyView {
    const LABEL: &str = "Search tools and arguments";
    let in_use = [&filter.workflow, &filter.tool, &filter.flagged, &filter.due, &filter.sort]
        .iter()
        .filter(|value| !value.is_empty())
        .count();
    let cleared = Filter {
        project: filter.project.clone(),
        status: filter.status.clone(),
        ..Filter::default()
    }
    .at("/");
    let hidden = [("project", filter.project), ("status", filter.status)].map(|(name, value)| {
        (!value.is_empty()).then(|| view! { <input type="hidden" name=name value=value /> })
    });
    let check = |name: &'static str, value: &'static str, current: &str, label: &'static str| {
        view! { <label class="check"><input type="checkbox" name=name value=value checked=current == value />{label}</label> }
    };
    let checks = [
        check("flagged", "true", &filter.flagged, "Flagged by a guardrail"),
        check("due", "3600", &filter.due, "Due within an hour"),
        check("sort", "deadline", &filter.sort, "Soonest deadline first"),
    ];
    view! {
        <Form action="/">
            {hidden}
            <input type="search" name="q" value=filter.q maxlength="80" placeholder=LABEL aria-label=LABEL data-key="/" />
            <details class="filters">
                <summary>{if in_use == 0 { "Filters".to_owned() } else { format!("Filters: {in_use}") }}</summary>
                <div>
                    <label>"Workflow"<input name="workflow" list="workflows" value=filter.workflow /></label>
                    <label>"Tool"<input name="tool" list="tools" value=filter.tool /></label>
                    {checks}
                    <div class="controls"><button class="button primary">"Apply"</button><a href=cleared>"Clear"</a></div>
                </div>
            </details>
        </Form>
    }
    .into_any()
}

/// Links to decide together those that were picked, and those of one tool and workflow. They are
/// below the rows, so that their coming and going moves none.
pub fn groups(reviews: &[ReviewSummary]) -> AnyView {
    let mut alike = BTreeMap::<_, Vec<ReviewId>>::new();
    for review in reviews.iter().filter(|review| review.status == ReviewStatus::Pending) {
        alike.entry((&review.tool, &review.workflow)).or_default().push(review.id.clone());
    }
    let alike = alike.into_iter().filter(|(_, ids)| ids.len() > 1).map(|((tool, _), ids)| {
        view! { <a class="chip" href=links::together(&ids)>{format!("{} alike: ", ids.len())}{agent_text(tool)}</a> }
    });
    let picked = expect_context::<Rows>().picked;
    let picked = move || {
        let ids = picked.get();
        (!ids.is_empty()).then(|| view! { <a class="chip current" href=links::together(&ids)>{format!("{} picked", ids.len())}</a> })
    };
    view! { <div class="queue-groups chips">{picked}{alike.collect_view()}</div> }.into_any()
}
