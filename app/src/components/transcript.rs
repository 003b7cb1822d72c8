use kessai_model::json::Node;
use kessai_model::{Step, StepKind, Transcript};
use leptos::prelude::*;

use super::{agent_text, folded_text};

/// A run's history, with the steps of nested agents set in.
#[component]
pub fn Steps(transcript: Transcript) -> AnyView {
    let steps = transcript.into_iter().map(|Step { kind, name, text, depth }| {
        let name = name.as_deref().map(agent_text);
        let labelled = |label: &'static str, name: Option<AnyView>| {
            view! { {label}{name.map(|name| view! { " · "{name} })} }.into_any()
        };
        let (label, class, body) = match kind {
            StepKind::User => (labelled("User", name), "said", folded_text(&text)),
            StepKind::Instructions => (labelled("Instructions", name), "said", folded_text(&text)),
            StepKind::Agent => (name.unwrap_or("Assistant".into_any()), "said", folded_text(&text)),
            StepKind::Nested => {
                (labelled("Asked of a nested agent", name), "said", folded_text(&text))
            }
            StepKind::Call => (labelled("Call", name), "data", folded_text(&as_lines(text))),
            StepKind::Result => (labelled("Result", name), "data", folded_text(&as_lines(text))),
            StepKind::Handoff => (
                labelled("Handoff", None),
                "said",
                view! { {name}" → "{agent_text(&text)} }.into_any(),
            ),
        };
        view! {
            <li data-depth=depth.min(3)>
                <div class="label">{label}</div>
                <div class=class>{body}</div>
            </li>
        }
    });
    view! { <ol class="steps">{steps.collect_view()}</ol> }.into_any()
}

/// A JSON object with one field to a line, which reads better in a narrow column.
fn as_lines(text: String) -> String {
    match Node::parse(&text) {
        Ok(Node::Object(fields)) if !fields.is_empty() => {
            let line =
                |(key, value): &(String, Node)| format!("{}: {value}", key.replace('\n', "\\n"));
            fields.iter().map(line).collect::<Vec<_>>().join("\n")
        }
        _ => text,
    }
}
