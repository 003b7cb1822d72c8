//! The queue's rows as they stand on screen, which live updates must not move.

use kessai_model::{ReviewId, ReviewSummary};
use leptos::prelude::*;

use crate::links::Filter;

#[derive(Clone)]
pub struct Row {
    pub review: ReviewSummary,
    /// It has left the list, but keeps its place until that cannot disturb anyone.
    pub is_gone: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Rows {
    shown: StoredValue<Shown>,
    /// Those picked with `x`, to be decided together.
    pub picked: RwSignal<Vec<ReviewId>>,
}

#[derive(Default)]
struct Shown {
    filter: Filter,
    open: Option<ReviewId>,
    rows: Vec<Row>,
}

impl Rows {
    /// Rows keep their places, and new ones go at the end.
    pub fn arrange(
        self,
        filter: &Filter,
        open: Option<&ReviewId>,
        fresh: &[ReviewSummary],
    ) -> Vec<Row> {
        let mut shown = self.shown.write_value();
        let has_moved_on = !shown.rows.is_empty() && shown.open.as_ref() != open;
        if shown.filter != *filter || (has_moved_on && !is_under_pointer()) {
            shown.rows.clear();
        }
        (shown.filter, shown.open) = (filter.clone(), open.cloned());
        for row in &mut shown.rows {
            let current = fresh.iter().find(|review| review.id == row.review.id);
            row.is_gone = current.is_none();
            current.into_iter().for_each(|current| row.review = current.clone());
        }
        for review in fresh {
            if !shown.rows.iter().any(|row| row.review.id == review.id) {
                shown.rows.push(Row { review: review.clone(), is_gone: false });
            }
        }
        shown.rows.clone()
    }

    /// The first row after `open`, or else before it, that still wants a decision.
    pub fn next_after(
        self,
        open: &ReviewId,
        is_decided: impl Fn(&ReviewId) -> bool,
    ) -> Option<ReviewId> {
        let shown = self.shown.read_value();
        let place = shown.rows.iter().position(|row| row.review.id == *open).unwrap_or_default();
        let (before, after) = shown.rows.split_at(place);
        let waits = |row: &&Row| {
            let is_pending =
                !row.is_gone && row.review.status == kessai_model::ReviewStatus::Pending;
            is_pending && row.review.id != *open && !is_decided(&row.review.id)
        };
        after.iter().chain(before).find(waits).map(|row| row.review.id.clone())
    }
}

/// On the server a list is only ever arranged for one open review, so this is not asked.
fn is_under_pointer() -> bool {
    matches!(document().query_selector(".queue-rows:hover"), Ok(Some(_)))
}
