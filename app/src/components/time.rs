//! Times, relative to when the page's data was read, so that server and browser render alike.

use std::time::Duration;

use kessai_model::Timestamp;
use leptos::prelude::*;

/// Such as `4 min`, `1 h 41 min` or `23 h`.
pub fn span(duration: Duration) -> String {
    let minutes = duration.as_secs() / 60;
    match (minutes / 60, minutes % 60) {
        (0, 0) => format!("{} s", duration.as_secs()),
        (0, minutes) => format!("{minutes} min"),
        (hours @ 1..3, minutes @ 1..) => format!("{hours} h {minutes} min"),
        (hours @ ..48, _) => format!("{hours} h"),
        (hours, _) => format!("{} days", hours / 24),
    }
}

pub fn ago(at: Timestamp, now: Timestamp) -> AnyView {
    let elapsed = now.since(at);
    let words =
        if elapsed.as_secs() < 60 { "just now".into() } else { format!("{} ago", span(elapsed)) };
    view! { <time datetime=at.to_string() title=at.to_string()>{words}</time> }.into_any()
}
