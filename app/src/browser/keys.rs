//! Keys press the control that is marked with `data-key`, so they can do nothing that a click cannot.

use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement, KeyboardEvent};

use super::{Preferences, listen};

const KEYS: [(&str, &str); 10] = [
    ("j", "Next call"),
    ("k", "Previous call"),
    ("a", "Approve"),
    ("r", "Reject"),
    ("e", "Edit the arguments"),
    ("m", "Write a message (Esc leaves the box)"),
    ("u", "Undo"),
    ("x", "Pick, to decide several together"),
    ("t", "Raw text"),
    ("/", "Search"),
];

/// Turns the keys on, and lists them at `?`.
#[component]
pub fn KeyHelp() -> AnyView {
    let preferences: Preferences = expect_context();
    listen(leptos::ev::keydown, move |event| {
        if untrack(|| preferences.keys.is_on()) {
            press(&event);
        }
    });
    let keys = KEYS.map(|(key, action)| view! { <dt><kbd>{key}</kbd></dt><dd>{action}</dd> });
    view! {
        <div id="keys" popover class="key-help" role="dialog" aria-label="Keys">
            <h2>"Keys"</h2>
            <dl>{keys}</dl>
            {preferences.keys.checkbox("Use these keys")}
            {preferences.undo.checkbox("Wait 5 seconds before a decision takes effect")}
        </div>
    }
    .into_any()
}

fn press(event: &KeyboardEvent) -> Option<()> {
    if event.is_composing() || event.ctrl_key() || event.meta_key() || event.alt_key() {
        return None;
    }
    let key = event.key();
    let target = event.target().and_then(|target| target.dyn_into::<HtmlElement>().ok());
    if let Some(field) = target.filter(|target| is_field(target)) {
        return (key == "Escape").then(|| field.blur().unwrap_or_default());
    }
    let control = match key.as_str() {
        "j" | "k" => neighbour(key == "j")?,
        // A held key must not decide the next call too.
        _ if event.repeat() || key.len() != 1 || key == "\"" || key == "\\" => return None,
        _ if key != "?" && find("#keys:popover-open").is_some() => return None,
        _ => find(&format!("[data-key=\"{key}\"]"))?,
    };
    event.prevent_default();
    let control: HtmlElement = control.dyn_into().ok()?;
    if is_field(&control) {
        return control.focus().ok();
    }
    control.click();
    Some(())
}

fn is_field(element: &Element) -> bool {
    element.matches("textarea, select, input:not([type=checkbox])").unwrap_or_default()
}

fn find(selector: &str) -> Option<Element> {
    document().query_selector(selector).ok().flatten()
}

fn neighbour(is_next: bool) -> Option<Element> {
    let step = |row: &Element| {
        if is_next { row.next_element_sibling() } else { row.previous_element_sibling() }
    };
    let first = match find(".queue-rows li:has(.current)") {
        Some(current) => step(&current),
        None => find(".queue-rows li"),
    };
    std::iter::successors(first, step)
        .find_map(|row| row.query_selector("a:not(.gone)").ok().flatten())
}
