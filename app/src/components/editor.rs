//! Editing a call: a form, the raw text, the server's verdict on it, and what has changed.

use std::time::Duration;

use kessai_model::diff::Diff;
use kessai_model::{Review, ReviewId};
use leptos::prelude::*;
use leptos::server_fn::codec::Json;
use leptos::task::spawn_local;

use super::{Comparison, agent_text, kept};
use crate::baseline::value_of;
use crate::draft::{Control, Draft, Field};
use crate::error::Refusal;

const TYPING_PAUSE: Duration = Duration::from_millis(150);

/// It lives above the page's data, so a draft outlasts a live update and a failed submit.
#[derive(Clone, Copy)]
pub struct Editor {
    draft: RwSignal<Option<Draft>>,
    /// A text, and what the server found wrong with it.
    checked: RwSignal<Option<(String, Option<String>)>>,
}

impl Editor {
    pub fn new() -> Self {
        let editor = Self { draft: RwSignal::new(None), checked: RwSignal::new(None) };
        Effect::new(move || {
            let Some(Draft { id, digest, text, .. }) = editor.draft.get() else { return };
            let check = async move {
                // If the server cannot be asked now, it still checks the decision itself.
                let problem = check_edit(id, digest, text.clone()).await.unwrap_or_default();
                if untrack(|| {
                    editor
                        .draft
                        .try_with(|draft| draft.as_ref().is_some_and(|draft| draft.text == text))
                }) == Some(true)
                {
                    editor.checked.set(Some((text, problem)));
                }
            };
            if let Ok(timer) = set_timeout_with_handle(move || spawn_local(check), TYPING_PAUSE) {
                on_cleanup(move || timer.clear());
            }
        });
        editor
    }

    pub fn toggle(self, review: &Review) {
        self.checked.set(None);
        self.draft.update(|draft| *draft = draft.is_none().then(|| Draft::of(review)));
        request_animation_frame(|| {
            let first = document().query_selector(".editor :is(textarea, select)").ok().flatten();
            let first = first.and_then(|first| {
                wasm_bindgen::JsCast::dyn_into::<web_sys::HtmlElement>(first).ok()
            });
            let _ = first.map(|first| first.focus());
        });
    }

    pub fn close(self) {
        self.draft.set(None);
    }

    pub fn is_open(self) -> bool {
        self.draft.with(Option::is_some)
    }

    pub fn text(self) -> Option<String> {
        self.draft.with(|draft| draft.as_ref().map(|draft| draft.text.clone()))
    }

    /// `None` if nothing is being edited.
    pub fn is_valid(self) -> Option<bool> {
        let text = self.text()?;
        Some(
            self.problem().is_none()
                && self.checked.with(|checked| checked.as_ref().is_some_and(|(of, _)| *of == text)),
        )
    }

    fn problem(self) -> Option<String> {
        self.draft.with(|draft| draft.as_ref()?.problem()).or_else(|| self.checked.get()?.1)
    }

    fn change(self, change: impl FnOnce(&mut Draft)) {
        self.draft
            .update(|draft| draft.as_mut().into_iter().next().map(change).unwrap_or_default());
    }

    pub fn card(self) -> AnyView {
        let card = move || {
            let draft = self.draft.get()?;
            let fields =
                draft.fields.into_iter().enumerate().map(|(place, field)| self.field(place, field));
            let diff = Diff::between(
                value_of(draft.kind, &draft.original),
                value_of(draft.kind, &draft.text),
            );
            let changes = (!diff.is_same())
                .then(|| view! { <Comparison diff old="Proposed".into() new="Your edit" /> });
            let verdict = move || match self.problem() {
                Some(problem) => {
                    view! { <p class="notice bad">{agent_text(&problem)}</p> }.into_any()
                }
                None => {
                    view! { <p class="row quiet">"Approving runs the call with these values."</p> }
                        .into_any()
                }
            };
            // Text goes in by property: the server would not escape a <textarea>'s children.
            Some(view! {
                <section class="card editor" aria-label="Edit">
                    <header><h2>"Your edit"</h2></header>
                    <div class="panes">
                        <div class="form">{fields.collect_view()}</div>
                        <label class="source">
                            "Raw text"
                            <textarea spellcheck="false" prop:value=draft.text on:input=move |event| self.change(|draft| draft.set_text(event_target_value(&event)))></textarea>
                        </label>
                    </div>
                    <div aria-live="polite">{verdict}</div>
                    {changes}
                </section>
            })
        };
        kept([((), card.into_any())])
    }

    fn field(self, place: usize, field: Field) -> AnyView {
        let on_input =
            move |event| self.change(|draft| draft.set_field(place, event_target_value(&event)));
        let control = match field.control {
            Control::Choice(choices) => {
                let blank = field.typed.is_empty().then(String::new);
                let options = blank.into_iter().chain(choices).map(|choice| {
                    view! { <option prop:selected=choice == field.typed value=choice.clone()>{choice.clone()}</option> }
                });
                view! { <select on:input=on_input>{options.collect_view()}</select> }.into_any()
            }
            control => view! {
                <textarea
                    rows="1"
                    spellcheck="false"
                    inputmode=(control == Control::Number).then_some("decimal")
                    aria-invalid=field.problem.is_some().to_string()
                    prop:value=field.typed
                    on:input=on_input
                ></textarea>
            }
            .into_any(),
        };
        let help =
            (!field.help.is_empty()).then(|| view! { <small>{agent_text(&field.help)}</small> });
        view! { <div><label><span class="tool">{agent_text(&field.key)}</span>{control}</label>{help}</div> }.into_any()
    }
}

/// What is wrong with an edit, if anything.
#[server(prefix = "/ui", endpoint = "check_edit", input = Json)]
async fn check_edit(id: ReviewId, digest: String, text: String) -> Result<Option<String>, Refusal> {
    crate::request::signed_in(async move |engine, actor| {
        match engine.check_edit(&actor, &id, &digest, text).await {
            Err(kessai_engine::Error::Invalid { cause, .. }) => {
                Ok(Some(format!("Not ready: {cause:.600}")))
            }
            // The model's own arguments, which may be the very thing that is wrong.
            Ok(None) => Ok(engine
                .review(&actor, &id)
                .await?
                .problem
                .map(|problem| format!("Not ready: {problem}"))),
            outcome => Ok(outcome.map(|_| None)?),
        }
    })
    .await
}
