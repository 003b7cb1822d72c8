use kessai_model::json::Node;
use kessai_model::{Step, Transcript};
use leptos::prelude::*;

use super::{agent_text, folded_text};

/// A run's history, with the steps of nested agents set in.
#[component]
pub fn Steps(transcript: Transcript) -> AnyView {
    let mut depth = 0usize;
    let steps = transcript.into_iter().filter_map(|step| {
        let labelled = |kind: &'static str, name: Option<String>| {
            view! { {kind}{name.map(|name| view! { " · "{agent_text(&name)} })} }.into_any()
        };
        let (label, class, body) = match step {
            Step::Message { role, agent, text } => {
                (agent_text(&agent.unwrap_or_else(|| speaker(role))), "said", folded_text(&text))
            }
            Step::Call { tool, arguments } => {
                (labelled("Call", Some(tool)), "data", folded_text(&as_lines(arguments)))
            }
            Step::Output { tool, text } => {
                (labelled("Result", tool), "data", folded_text(&as_lines(text)))
            }
            Step::Handoff { from, to } => (
                labelled("Handoff", None),
                "said",
                view! { {agent_text(&from)}" → "{agent_text(&to)} }.into_any(),
            ),
            Step::Enter { agent } => {
                depth += 1;
                (labelled("Nested agent", None), "said", agent_text(&agent))
            }
            Step::Leave => {
                depth = depth.saturating_sub(1);
                return None;
            }
        };
        Some(view! {
            <li data-depth=depth.min(3)>
                <div class="label">{label}</div>
                <div class=class>{body}</div>
            </li>
        })
    });
    view! { <ol class="steps">{steps.collect_view()}</ol> }.into_any()
}

fn speaker(role: String) -> String {
    match role.as_str() {
        "user" => "User".into(),
        "assistant" => "Assistant".into(),
        "system" | "developer" => "Instructions".into(),
        _ => role,
    }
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
