//! The card that says what a call will do.

use kessai_model::diff::Diff;
use kessai_model::json::Node;
use kessai_model::reveal::has_hidden;
use kessai_model::{CallKind, Review, Timestamp};
use leptos::prelude::*;

use super::{Comparison, Fields, agent_text, chip, span};
use crate::baseline::{Baseline, BaselineKind, Baselines, NO_BASELINE, value_of};

/// A longer patch is shown as the text that it is, which is quicker to draw.
const MOST_PATCH_LINES: usize = 3000;

/// `link` gives this page's URL with another value of `compare`.
pub fn arguments_card(
    review: &Review,
    baselines: &Baselines,
    link: impl Fn(&str) -> String,
    now: Timestamp,
) -> AnyView {
    let (title, about) = match review.kind {
        CallKind::HeldInput => ("Input", "held by a guardrail".into()),
        CallKind::HeldResult => ("Tool’s result", "held by a guardrail".into()),
        CallKind::HeldOutput => ("Final output", "held by a guardrail".into()),
        kind => ("Arguments", format!("{} call", kind.as_str().replace('_', " "))),
    };
    let chosen = baselines.chosen.as_ref();
    let aside = if baselines.choices.is_empty() {
        view! { <span class="aside">{about}</span> }.into_any()
    } else {
        let choices = baselines.choices.iter().map(|kind| {
            let (key, label) = kind.names();
            chip(label, link(key), chosen.is_some_and(|chosen| chosen.kind == *kind))
        });
        view! {
            <nav class="aside chips" aria-label="Compare with">
                "Compare with"{choices.collect_view()}{chip("Nothing", link(NO_BASELINE), chosen.is_none())}
            </nav>
        }
        .into_any()
    };
    let problem = review.problem.as_ref().map(|problem| {
        view! {
            <p class="notice bad">
                "The tool would not receive these arguments as shown: "{agent_text(&problem.to_string())}
                ". They cannot be approved as they are."
            </p>
        }
    });
    let raw = (!review.kind.is_free_text()).then(|| {
        view! { <details class="raw"><summary data-key="t">"Raw text"</summary><div class="code">{agent_text(&review.arguments)}</div></details> }
    });
    view! {
        <section class="card arguments">
            <header><h2>{title}</h2>{aside}</header>
            {problem}
            {chosen.map_or_else(|| alone(review), |baseline| compared(review, baseline, now))}
            {raw}
        </section>
    }
    .into_any()
}

fn compared(review: &Review, baseline: &Baseline, now: Timestamp) -> AnyView {
    let ago = baseline.decided_at.map(|at| span(now.since(at))).unwrap_or_default();
    let (old, new, arguments) = match baseline.kind {
        BaselineKind::Proposed => ("Proposed".into(), "Approved", review.approved_arguments()),
        BaselineKind::Record => ("Current record".into(), "Proposed", &*review.arguments),
        BaselineKind::Rejected => (format!("Rejected {ago} ago"), "Proposed", &*review.arguments),
        BaselineKind::LastApproved => {
            (format!("Approved {ago} ago"), "Proposed", &*review.arguments)
        }
    };
    let diff =
        Diff::between(value_of(review.kind, &baseline.arguments), value_of(review.kind, arguments));
    let is_repeat = diff.is_same() && baseline.kind != BaselineKind::Record;
    view! {
        {is_repeat.then(|| view! { <p class="notice warning">"This is the same call again, with no change."</p> })}
        <Comparison diff old new is_record=baseline.kind == BaselineKind::Record />
    }
    .into_any()
}

fn alone(review: &Review) -> AnyView {
    let text = review.arguments.clone();
    match review.kind {
        CallKind::Custom => view! { <div class="code">{agent_text(&text)}</div> }.into_any(),
        kind if kind.is_held() => view! { <div class="prose">{agent_text(&text)}</div> }.into_any(),
        kind => with_code(kind, &text).unwrap_or_else(|| view! { <Fields text /> }.into_any()),
    }
}

/// A shell call's commands, or a patch, as code; and every other field in a table.
fn with_code(kind: CallKind, arguments: &str) -> Option<AnyView> {
    let (key, draw): (_, fn(&Node) -> Option<AnyView>) = match kind {
        CallKind::Shell => ("commands", commands),
        CallKind::ApplyPatch => ("diff", patch),
        _ => return None,
    };
    let Ok(Node::Object(mut fields)) = Node::parse(arguments) else { return None };
    let (_, code) = fields.remove(fields.iter().position(|(name, _)| name == key)?);
    let code = draw(&code)?;
    let others =
        (!fields.is_empty()).then(|| view! { <Fields text=Node::Object(fields).to_string() /> });
    Some(match kind {
        CallKind::Shell => view! { {code}{others} }.into_any(),
        _ => view! { {others}{code} }.into_any(),
    })
}

fn commands(commands: &Node) -> Option<AnyView> {
    let Node::Array(commands) = commands else { return None };
    let lines = commands.iter().map(|command| match command {
        Node::String(command) => Some(view! { <li>{agent_text(command)}</li> }),
        _ => None,
    });
    Some(view! { <ol class="code commands">{lines.collect::<Option<Vec<_>>>()?}</ol> }.into_any())
}

fn patch(patch: &Node) -> Option<AnyView> {
    let Node::String(patch) = patch else { return None };
    if patch.split_terminator('\n').nth(MOST_PATCH_LINES).is_some() {
        return None;
    }
    let lines = patch.split_terminator('\n').map(|line| {
        let class = match line.as_bytes().first() {
            Some(b'+') => "added",
            Some(b'-') => "removed",
            Some(b'@') => "hunk",
            _ => "context",
        };
        view! { <div class=class>{agent_text(line)}</div> }
    });
    Some(view! { <div class="code patch">{lines.collect_view()}</div> }.into_any())
}

pub fn hides_characters(review: &Review) -> bool {
    let in_node = |node: &Node| match node {
        Node::String(text) => has_hidden(text),
        Node::Object(fields) => fields.iter().any(|(key, _)| has_hidden(key)),
        _ => false,
    };
    has_hidden(&review.tool)
        || match Node::parse(&review.arguments) {
            Ok(root) => root.walk().any(in_node),
            Err(_) => has_hidden(&review.arguments),
        }
}
