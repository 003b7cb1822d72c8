//! Word of the latest decision, which outlasts the move to the next review.

use std::time::Duration;

use kessai_model::{ReviewId, Verdict};
use leptos::prelude::*;
use leptos::server_fn::codec::GetUrl;
use leptos::task::spawn_local;
use leptos_router::hooks::use_navigate;

use super::agent_text;
use crate::error::Refusal;
use crate::links;

const SHOWN_FOR: Duration = Duration::from_secs(5);
/// The undo window, and the server's next look at the clock.
const IN_EFFECT_AFTER: Duration = Duration::from_secs(7);

#[derive(Clone, PartialEq)]
pub struct Decided {
    pub id: ReviewId,
    pub tool: String,
    pub verdict: Verdict,
    pub can_undo: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Toasts {
    latest: RwSignal<Option<(u32, Decided)>>,
    /// Counts decisions, so that a timer knows whether its own is still the latest.
    count: StoredValue<u32>,
    undone: StoredValue<Vec<u32>>,
    /// These stay until they are dismissed.
    failures: RwSignal<Vec<(ReviewId, String, &'static str)>>,
}

impl Toasts {
    pub fn announce(self, decided: Decided) {
        self.count.update_value(|count| *count += 1);
        let number = self.count.get_value();
        self.latest.set(Some((number, decided.clone())));
        set_timeout(
            move || {
                self.latest.update(|latest| drop(latest.take_if(|(shown, _)| *shown == number)))
            },
            SHOWN_FOR,
        );
        if decided.can_undo {
            let check = async move {
                if !self.undone.read_value().contains(&number)
                    && was_overtaken(decided.id.clone()).await == Ok(true)
                {
                    self.fail(&decided, "was settled otherwise before your decision took effect.");
                }
            };
            set_timeout(move || spawn_local(check), IN_EFFECT_AFTER);
        }
    }

    fn fail(self, decided: &Decided, words: &'static str) {
        self.failures
            .update(|failures| failures.push((decided.id.clone(), decided.tool.clone(), words)));
    }
}

#[component]
pub fn ToastArea() -> AnyView {
    let (toasts, navigate): (Toasts, _) = (expect_context(), use_navigate());
    let take_back = move |_| {
        let (Some((number, decided)), navigate) =
            (toasts.latest.try_update(Option::take).flatten(), navigate.clone())
        else {
            return;
        };
        spawn_local(async move {
            match undo(decided.id.clone()).await {
                Ok(()) => {
                    toasts.undone.write_value().push(number);
                    navigate(&links::review(&decided.id), Default::default());
                }
                Err(_) => toasts.fail(&decided, "could not be undone."),
            }
        });
    };
    let latest = move || {
        let (_, decided) = toasts.latest.get()?;
        let verb = if decided.verdict == Verdict::Approve { "Approved " } else { "Rejected " };
        let undo = decided
            .can_undo
            .then(|| view! { <button data-key="u" on:click=take_back.clone()>"Undo"</button> });
        Some(
            view! { <p class="toast"><span>{verb}<span class="tool">{agent_text(&decided.tool)}</span></span>{undo}</p> },
        )
    };
    let failures = move || {
        let failures = toasts.failures.get().into_iter().enumerate().map(|(place, (id, tool, words))| {
            view! {
                <p class="toast bad" role="alert">
                    <span><a class="tool" href=links::review(&id)>{agent_text(&tool)}</a>" "{words}</span>
                    <button on:click=move |_| toasts.failures.update(|failures| drop(failures.remove(place)))>"Dismiss"</button>
                </p>
            }
        });
        failures.collect_view()
    };
    view! { <section class="toasts" aria-label="Latest decision" aria-live="polite">{failures}{latest}</section> }.into_any()
}

#[server(prefix = "/ui", endpoint = "undo")]
pub async fn undo(id: ReviewId) -> Result<(), Refusal> {
    crate::request::signed_in(async move |engine, actor| Ok(engine.undo(&actor, &id).await?)).await
}

#[server(prefix = "/ui", endpoint = "was_overtaken", input = GetUrl)]
async fn was_overtaken(id: ReviewId) -> Result<bool, Refusal> {
    crate::request::signed_in(async move |engine, actor| {
        let review = engine.review(&actor, &id).await?;
        let is_own = review.decision.is_some_and(|decision| actor.is(Some(&decision.by.name)));
        Ok(review.status != kessai_model::ReviewStatus::Pending && !is_own)
    })
    .await
}
