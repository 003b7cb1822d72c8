//! Follows a run over server-sent events.

use std::time::Duration;

use kessai_model::RunId;
use leptos::ev::visibilitychange;
use leptos::prelude::*;
use serde::Deserialize;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{EventSource, MessageEvent};

/// A stream begins with every earlier step, and one reload serves them all.
const GATHER: Duration = Duration::from_millis(30);

#[derive(Deserialize)]
struct Text {
    delta: String,
}

/// Closes its connection when dropped.
struct Connection {
    source: EventSource,
    listener: Closure<dyn Fn(MessageEvent)>,
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.source.close();
    }
}

/// Calls `reload` when the run changes, and gives the message that its agent is writing.
pub fn follow_run(
    run: Memo<Option<RunId>>,
    reload: impl Fn() + Copy + 'static,
) -> ReadSignal<String> {
    let (writing, set_writing) = signal(String::new());
    let is_due = StoredValue::new(false);
    let on_event = move |event: MessageEvent| {
        if event.type_() == "text" {
            let text =
                event.data().as_string().and_then(|json| serde_json::from_str::<Text>(&json).ok());
            set_writing.update(|writing| writing.extend(text.map(|text| text.delta)));
            return;
        }
        if event.type_() == "step" {
            set_writing.set(String::new());
        }
        if is_due.try_update_value(|is_due| std::mem::replace(is_due, true)) == Some(false) {
            // The value is gone if the page has been left in the meantime.
            set_timeout(
                move || {
                    is_due
                        .try_update_value(|is_due| *is_due = false)
                        .into_iter()
                        .for_each(|()| reload())
                },
                GATHER,
            );
        }
    };

    // A browser allows six connections to a host, so a tab that is out of sight holds none.
    let visibility = Trigger::new();
    crate::browser::listen(visibilitychange, move |_| visibility.notify());
    // An effect keeps what it returns until it runs again or is disposed of.
    Effect::new(move |_: Option<Option<Connection>>| {
        visibility.track();
        set_writing.set(String::new());
        run.get().filter(|_| !document().hidden()).and_then(|run| connect(&run, on_event))
    });
    writing
}

fn connect(run: &RunId, on_event: impl Fn(MessageEvent) + 'static) -> Option<Connection> {
    let source = EventSource::new(&format!("/ui/runs/{run}/events")).ok()?;
    let connection = Connection { source, listener: Closure::new(on_event) };
    for name in ["text", "step", "status"] {
        connection
            .source
            .add_event_listener_with_callback(name, connection.listener.as_ref().unchecked_ref())
            .ok()?;
    }
    Some(connection)
}
