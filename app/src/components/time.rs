//! Times, relative to when the page's data was read, so that server and browser render alike.

use std::time::Duration;

use kessai_model::Timestamp;
use leptos::prelude::*;
use wasm_bindgen::JsValue;
use web_sys::js_sys::Date;

use crate::browser::Preferences;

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
    moment(at, words)
}

/// Words for an instant, which on hover is given in full in the viewer's own zone.
pub fn moment(at: Timestamp, words: String) -> AnyView {
    view! { <time datetime=at.to_string() title=in_own_zone(at)>{words}</time> }.into_any()
}

/// The server does not know that zone, so the page begins in UTC.
pub fn in_own_zone(at: Timestamp) -> impl Fn() -> String + Copy + Send + 'static {
    let has_scripts = expect_context::<Preferences>().has_scripts;
    move || match has_scripts.get() {
        false => format!("{:.16} UTC", at.to_string().replace('T', " ")),
        true => {
            let (date, language) =
                (Date::new(&(at.millis() as f64).into()), window().navigator().language());
            date.to_locale_string(&language.unwrap_or("en".into()), &JsValue::UNDEFINED).into()
        }
    }
}
