//! What the review page remembers and does between loads of its data.

use std::time::Duration;

use kessai_model::ReviewId;
use leptos::prelude::*;
use leptos::task::spawn_local;
use leptos_router::hooks::use_navigate;
use web_sys::{ScrollIntoViewOptions, ScrollLogicalPosition};

use super::Desk;
use crate::browser::{Rows, every, on_change};
use crate::components::{Decide, Decided, Editor, Toasts, Undo, reloading};
use crate::error::Refusal;
use crate::links;

const STILL_VIEWING: Duration = Duration::from_secs(10);

type Data = Resource<Result<Desk, Refusal>>;

#[derive(Clone, Copy)]
pub struct Controls {
    /// Of the review in the URL, which may still be loading.
    pub id: Memo<String>,
    pub decide: ServerAction<Decide>,
    pub undo: ServerAction<Undo>,
    pub editor: Editor,
    rows: Rows,
}

impl Controls {
    pub fn new(id: Memo<String>, data: Data) -> Self {
        let reload = move || data.refetch();
        on_change(reload);
        let controls = Self {
            id,
            decide: ServerAction::new(),
            undo: reloading(reload),
            editor: Editor::new(),
            rows: expect_context(),
        };
        let start_afresh = move |_: &(), _: Option<&()>, _| {
            controls.decide.value().set(None);
            controls.undo.value().set(None);
            controls.editor.close();
        };
        Effect::watch(move || id.track(), start_afresh, false);
        controls.move_on_after_deciding(data);
        keep_in_sight(data);
        tell_of_viewing(id);
        controls
    }

    fn move_on_after_deciding(self, data: Data) {
        let (toasts, navigate): (Toasts, _) = (expect_context(), use_navigate());
        // The action forgets its input as it ends, and the page may have moved by then.
        let submitted = StoredValue::new(None);
        Effect::new(move || {
            if let Some(input) = self.decide.input().get() {
                let desk = data
                    .get_untracked()
                    .and_then(Result::ok)
                    .filter(|desk| desk.review.id == input.id);
                submitted.set_value(desk.map(|desk| (input.verdict, desk)));
            }
        });
        let on_outcome = move |outcome: &Option<Result<bool, Refusal>>, _: Option<&_>, _| match (
            outcome,
            submitted.get_value(),
        ) {
            (Some(Ok(can_undo)), Some((verdict, Desk { queue, review, .. }))) => {
                self.editor.close();
                let next =
                    self.rows.next_after(&review.id, |id| queue.activity.staged_on(id).is_some());
                toasts.announce(Decided {
                    id: review.id,
                    tool: review.tool,
                    verdict,
                    can_undo: *can_undo,
                });
                match next {
                    Some(next) => {
                        navigate(&queue.filter.at(&links::review(&next)), Default::default())
                    }
                    None => data.refetch(),
                }
            }
            (Some(Ok(_) | Err(Refusal::Conflict | Refusal::DecisionWaiting)), _) => data.refetch(),
            // After any other failure the page stays as it is, and so does what was typed.
            _ => {}
        };
        Effect::watch(move || self.decide.value().get(), on_outcome, false);
    }

    pub fn pick_box(self, id: &ReviewId) -> AnyView {
        let (picked, id, shown) = (self.rows.picked, id.clone(), id.clone());
        let toggle = move |_| {
            picked.update(|picked| match picked.iter().position(|other| *other == id) {
                Some(place) => drop(picked.remove(place)),
                None => picked.push(id.clone()),
            });
        };
        view! {
            <label class="check needs-scripts">
                <input type="checkbox" data-key="x" prop:checked=move || picked.read().contains(&shown) on:change=toggle />
                "Pick"
            </label>
        }
        .into_any()
    }
}

/// Each new review starts at its top, with its row in view.
fn keep_in_sight(data: Data) {
    Effect::new(move |earlier: Option<Option<ReviewId>>| {
        let shown = data.with(|data| Some(data.as_ref()?.as_ref().ok()?.review.id.clone()));
        let earlier = earlier.flatten();
        if shown.is_some() && shown != earlier {
            let is_first = earlier.is_none();
            request_animation_frame(move || {
                let find = |selector| document().query_selector(selector).ok().flatten();
                let least = ScrollIntoViewOptions::new();
                least.set_block(ScrollLogicalPosition::Nearest);
                find(".queue-rows .current")
                    .inspect(|row| row.scroll_into_view_with_scroll_into_view_options(&least));
                find(".review .sheet")
                    .filter(|_| !is_first)
                    .inspect(|sheet| sheet.set_scroll_top(0));
            });
        }
        shown.or(earlier)
    });
}

fn tell_of_viewing(id: Memo<String>) {
    let tell = |id: Option<ReviewId>| spawn_local(async { viewing(id).await.unwrap_or_default() });
    Effect::new(move || tell(id.get().parse().ok()));
    Effect::new(move || on_cleanup(move || tell(None)));
    every(STILL_VIEWING, move || {
        if !document().hidden() {
            tell(id.get_untracked().parse().ok());
        }
    });
}

#[server(prefix = "/ui", endpoint = "viewing")]
async fn viewing(#[server(default)] id: Option<ReviewId>) -> Result<(), Refusal> {
    crate::request::signed_in(async move |engine, actor| {
        Ok(engine.mark_viewing(&actor, id.as_ref()).await?)
    })
    .await
}
