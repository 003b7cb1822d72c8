use kessai_model::{Decision, Execution, ExecutionStatus, Review, ReviewStatus, Timestamp};
use leptos::prelude::*;

use super::{Fields, JsonValue, Tone, agent_text, ago, in_own_zone, pill};

/// Who settled a review, and what then ran.
#[component]
pub fn Outcome(review: Review, now: Timestamp) -> AnyView {
    let Some(Decision { by, at, message, arguments, .. }) = review.decision else {
        let words = match review.status {
            ReviewStatus::Cancelled => {
                "The run was cancelled before anyone decided. The tool did not run."
            }
            _ => "Waiting for a decision.",
        };
        return view! { <p class="row quiet">{words}</p> }.into_any();
    };
    let (verdict, class) = match review.status {
        ReviewStatus::Approved => (format!("Approved by {}", by.name), "verdict good"),
        ReviewStatus::Expired => ("Rejected at its deadline".to_owned(), "verdict bad"),
        _ => (format!("Rejected by {}", by.name), "verdict bad"),
    };
    let edit = arguments.map(|text| {
        view! {
            <p class="row">{pill(Tone::Warning, "edited")}" Approved with these arguments instead:"</p>
            <Fields text />
        }
    });
    let is_held = review.kind.is_held();
    let result = match review.execution {
        _ if is_held => {
            let is_released =
                review.execution.is_some_and(|of| of.status == ExecutionStatus::Succeeded);
            let words = if is_released { "It was released." } else { "It has not been released." };
            view! { <p class="row quiet">{words}</p> }.into_any()
        }
        Some(execution) => journal(execution),
        None if review.status == ReviewStatus::Approved => {
            view! { <p class="row quiet">"The tool has not started yet."</p> }.into_any()
        }
        None => view! { <p class="row quiet">"The tool did not run."</p> }.into_any(),
    };
    view! {
        <div class="row">
            <strong class=class>{verdict}</strong>" "<span class="quiet">{ago(at, now)}" · "{in_own_zone(at)}</span>
            {message.map(|message| view! { <blockquote>{agent_text(&message)}</blockquote> })}
        </div>
        {edit}
        {result}
    }
    .into_any()
}

fn journal(execution: Execution) -> AnyView {
    let (tone, words) = match execution.status {
        ExecutionStatus::Started => (Tone::Busy, "The tool is running."),
        ExecutionStatus::Succeeded => (Tone::Good, "The tool returned:"),
        ExecutionStatus::Failed => (Tone::Bad, "The tool failed with:"),
        ExecutionStatus::Unknown => {
            (Tone::Bad, "No result came back. It may or may not have taken effect.")
        }
        ExecutionStatus::Refused => {
            (Tone::Bad, "A worker asked to run something other than what was approved.")
        }
        ExecutionStatus::NotRun => {
            (Tone::Plain, "The run went on or ended without starting the tool.")
        }
    };
    let words = match execution.resolved_by {
        Some(person) => format!("No result came back. According to {person}:"),
        None => words.to_owned(),
    };
    view! {
        <p class="row">{pill(tone, execution.status.as_str().replace('_', " "))}" "{words}</p>
        {execution.output.or(execution.error).map(|json| view! { <JsonValue json /> })}
    }
    .into_any()
}
