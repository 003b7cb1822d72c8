use kessai_model::{ReviewStatus, RunStatus};
use leptos::prelude::*;

#[derive(Clone, Copy)]
pub enum Tone {
    Plain,
    Busy,
    Good,
    Warning,
    Bad,
}

pub fn pill(tone: Tone, label: impl Into<String>) -> AnyView {
    let class = match tone {
        Tone::Plain => "pill",
        Tone::Busy => "pill busy",
        Tone::Good => "pill good",
        Tone::Warning => "pill warning",
        Tone::Bad => "pill bad",
    };
    view! { <span class=class>{label.into()}</span> }.into_any()
}

/// One choice of a filter.
pub fn chip(label: &'static str, href: String, is_current: bool) -> AnyView {
    view! { <a class="chip" class:current=is_current href=href aria-current=is_current.then_some("true")>{label}</a> }.into_any()
}

pub fn review_status(status: ReviewStatus) -> AnyView {
    let tone = match status {
        ReviewStatus::Pending => Tone::Warning,
        ReviewStatus::Approved => Tone::Good,
        ReviewStatus::Rejected | ReviewStatus::Expired => Tone::Bad,
        ReviewStatus::Cancelled => Tone::Plain,
    };
    pill(tone, status.as_str())
}

pub fn run_status(status: RunStatus) -> AnyView {
    let tone = match status {
        RunStatus::Paused => Tone::Warning,
        RunStatus::Ready | RunStatus::Running => Tone::Busy,
        RunStatus::Completed => Tone::Good,
        RunStatus::Stuck | RunStatus::Blocked | RunStatus::Failed => Tone::Bad,
        RunStatus::Cancelled => Tone::Plain,
    };
    pill(tone, status.as_str())
}
