//! JSON as a table of fields.

use kessai_model::Json;
use kessai_model::json::Node;
use leptos::prelude::*;

use super::agent_text;

/// Past this many values a table is slow to draw and no easier to read than the text.
const MOST_VALUES: usize = 2000;
/// Tables nested deeper than this leave no room for their values.
const DEEPEST_TABLE: usize = 3;

/// Text that should be JSON, as a table if it is. Either way, all of it is shown.
#[component]
pub fn Fields(text: String) -> AnyView {
    match Node::parse(&text) {
        Ok(node) if node.walk().nth(MOST_VALUES).is_none() => {
            view! { <div class="fields">{value(&node, 0)}</div> }.into_any()
        }
        _ => view! { <div class="code">{agent_text(&text)}</div> }.into_any(),
    }
}

/// An output or other JSON value: prose if it is a string, and otherwise its fields.
#[component]
pub fn JsonValue(json: Json) -> AnyView {
    match json.as_str().starts_with('"').then(|| Node::parse(json.as_str())) {
        // Tools often return JSON as a string.
        Some(Ok(Node::String(text))) if matches!(Node::parse(&text), Ok(Node::Object(_))) => {
            view! { <Fields text /> }.into_any()
        }
        Some(Ok(Node::String(text))) => {
            view! { <div class="prose">{agent_text(&text)}</div> }.into_any()
        }
        _ => view! { <Fields text=json.as_str().to_owned() /> }.into_any(),
    }
}

pub(super) fn value(node: &Node, depth: usize) -> AnyView {
    let table = |class: &'static str, rows: Vec<AnyView>| {
        view! { <table class=class><tbody>{rows}</tbody></table> }.into_any()
    };
    let row = |name: &str, node| {
        view! { <tr><th scope="row">{agent_text(name)}</th><td>{value(node, depth + 1)}</td></tr> }
            .into_any()
    };
    match node {
        Node::Object(fields) if !fields.is_empty() && depth < DEEPEST_TABLE => {
            table("object", fields.iter().map(|(key, node)| row(key, node)).collect())
        }
        Node::Array(items) if !items.is_empty() && depth < DEEPEST_TABLE => {
            let rows =
                items.iter().enumerate().map(|(index, node)| row(&format!("[{index}]"), node));
            table("list", rows.collect())
        }
        // The quotes tell "1" from 1, and show where a string's spaces end.
        Node::String(text) => view! {
            <div class="value">
                <span class="quote">"\""</span>{agent_text(text)}<span class="quote">"\""</span>
            </div>
        }
        .into_any(),
        other => {
            view! { <div class="value literal">{agent_text(&other.to_string())}</div> }.into_any()
        }
    }
}
