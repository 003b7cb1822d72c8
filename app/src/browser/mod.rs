//! What only happens in a browser, once for all pages. On the server it all lies still.

mod keys;
mod live;
mod preferences;
mod rows;

pub use keys::KeyHelp;
use leptos::prelude::*;
pub use live::{Live, on_change};
pub use preferences::Preferences;
pub use rows::{Row, Rows};

/// Call once, above the routes.
pub fn provide() {
    provide_context(Preferences::new());
    provide_context(Live::new());
    provide_context(Rows::default());
}

fn storage() -> Option<web_sys::Storage> {
    window().local_storage().ok().flatten()
}

fn stored(key: &str) -> Option<String> {
    storage()?.get_item(key).ok().flatten()
}

/// Where storage is turned off, nothing is remembered.
fn store(key: &str, value: &str) {
    let _ = storage().map(|storage| storage.set_item(key, value));
}

/// Runs `tick` at an interval for as long as the calling component lives.
pub fn every(interval: std::time::Duration, tick: impl Fn() + Copy + 'static) {
    Effect::new(move || {
        if let Ok(timer) = set_interval_with_handle(tick, interval) {
            on_cleanup(move || timer.clear());
        }
    });
}

/// Listens to the window for as long as the calling component lives.
pub fn listen<E>(event: E, listener: impl Fn(E::EventType) + Copy + 'static)
where
    E: leptos::ev::EventDescriptor + Copy + 'static,
    E::EventType: wasm_bindgen::JsCast,
{
    Effect::new(move || {
        let handle = window_event_listener(event, listener);
        on_cleanup(move || handle.remove());
    });
}
