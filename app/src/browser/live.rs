//! Word from the server that a queue has changed.
//!
//! A browser allows six connections to a host, so one tab listens and tells the others. It holds
//! that job by renewing a note in local storage; when the note goes stale, another tab takes over.

use std::time::Duration;

use leptos::prelude::*;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::js_sys::{Date, Math};
use web_sys::{BroadcastChannel, EventSource, MessageEvent};

use super::{every, listen, store, stored};

const NOTE: &str = "kessai.listener";
const TICK: Duration = Duration::from_millis(500);
const NOTE_LASTS_MS: f64 = 2500.0;
/// The server says something every five seconds.
const SILENCE_MS: f64 = 12_000.0;
const RETRY_MS: f64 = 2000.0;
/// Also keeps "4 min left" true while nothing happens.
const REFRESH: Duration = Duration::from_secs(30);

#[derive(Clone, Copy)]
pub struct Live {
    changes: RwSignal<u32>,
    /// `None` until it is known.
    pub is_connected: RwSignal<Option<bool>>,
    heard_at: StoredValue<f64>,
    /// How many signed-in pages want it.
    users: StoredValue<u32>,
}

type Listener = Closure<dyn Fn(MessageEvent)>;

struct Tab {
    id: String,
    channel: BroadcastChannel,
    line: Option<Line>,
    _listener: Listener,
}

struct Line {
    source: EventSource,
    opened_at: f64,
    _listeners: [Listener; 2],
}

impl Drop for Line {
    fn drop(&mut self) {
        self.source.close();
    }
}

impl Live {
    pub(super) fn new() -> Self {
        let live = Self {
            changes: RwSignal::new(0),
            is_connected: RwSignal::new(None),
            heard_at: StoredValue::new(0.0),
            users: StoredValue::new(0),
        };
        Effect::new(move || live.join());
        live
    }

    fn join(self) {
        let Ok(channel) = BroadcastChannel::new(NOTE) else { return };
        let listener = Listener::new(move |event: MessageEvent| {
            self.hear(&event.data().as_string().unwrap_or_default())
        });
        channel.set_onmessage(Some(listener.as_ref().unchecked_ref()));
        let tab = StoredValue::new_local(Tab {
            id: Math::random().to_string(),
            channel,
            line: None,
            _listener: listener,
        });
        let tend = move || tab.update_value(|tab| self.tend(tab));
        request_animation_frame(tend);
        every(TICK, tend);
        listen(leptos::ev::pagehide, move |_| {
            if tab.try_update_value(|tab| tab.line.take()).flatten().is_some() {
                store(NOTE, "");
            }
        });
    }

    fn tend(self, tab: &mut Tab) {
        let (now, note) = (Date::now(), stored(NOTE).unwrap_or_default());
        let (holder, renewed_at) = note.split_once(' ').unwrap_or_default();
        let is_taken = holder != tab.id
            && renewed_at.parse().is_ok_and(|at: f64| (now - at).abs() < NOTE_LASTS_MS);
        let is_silent = now - self.heard_at.get_value() > SILENCE_MS;
        if is_silent && self.is_connected.get_untracked() == Some(true) {
            self.hear("lost");
        }
        if is_taken || self.users.get_value() == 0 {
            tab.line = None;
            return;
        }
        store(NOTE, &format!("{} {now}", tab.id));
        // A browser gives up for good after an error status, and never notices a dead line.
        let is_dead = |line: &Line| match line.source.ready_state() {
            EventSource::CLOSED => now - line.opened_at > RETRY_MS,
            _ => is_silent && now - line.opened_at > SILENCE_MS,
        };
        if tab.line.as_ref().is_none_or(is_dead) {
            tab.line = self.connect(&tab.channel, now);
        } else if self.is_connected.get_untracked() == Some(true) {
            let _ = tab.channel.post_message(&"alive".into());
        }
    }

    fn connect(self, channel: &BroadcastChannel, now: f64) -> Option<Line> {
        let source = EventSource::new("/ui/events").ok()?;
        let relay = |word_of: fn(MessageEvent) -> String| {
            let channel = channel.clone();
            Listener::new(move |event| {
                let word = word_of(event);
                let _ = channel.post_message(&word.as_str().into());
                self.hear(&word);
            })
        };
        let listeners =
            [relay(|event| event.data().as_string().unwrap_or_default()), relay(|_| "lost".into())];
        source.set_onmessage(Some(listeners[0].as_ref().unchecked_ref()));
        source.set_onerror(Some(listeners[1].as_ref().unchecked_ref()));
        Some(Line { source, opened_at: now, _listeners: listeners })
    }

    fn hear(self, word: &str) {
        let is_connected = Some(word != "lost");
        let is_news = self.is_connected.get_untracked() != is_connected;
        if is_news {
            self.is_connected.set(is_connected);
        }
        if word != "lost" {
            self.heard_at.set_value(Date::now());
            // Anything may have happened before this tab was told.
            if word == "changed" || is_news {
                self.changes.update(|count| *count = count.wrapping_add(1));
            }
        }
    }
}

/// Calls `reload` when something has changed. A tab that is out of sight catches up when it is shown.
pub fn on_change(reload: impl Fn() + Copy + 'static) {
    let live: Live = expect_context();
    let reload_if_seen = move || {
        if !document().hidden() && live.is_connected.get_untracked() == Some(true) {
            reload();
        }
    };
    Effect::new(move || {
        live.users.update_value(|users| *users += 1);
        on_cleanup(move || _ = live.users.try_update_value(|users| *users -= 1));
    });
    Effect::watch(move || live.changes.track(), move |_, _, _| reload_if_seen(), false);
    listen(leptos::ev::visibilitychange, move |_| reload_if_seen());
    every(REFRESH, reload_if_seen);
}
