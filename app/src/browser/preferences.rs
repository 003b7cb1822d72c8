use leptos::prelude::*;

use super::{listen, store, stored};

/// A reviewer's choices, kept in their browser. Each is off until scripts run, since it needs them.
#[derive(Clone, Copy)]
pub struct Preferences {
    pub keys: Preference,
    pub undo: Preference,
    pub has_scripts: RwSignal<bool>,
}

#[derive(Clone, Copy)]
pub struct Preference {
    name: &'static str,
    is_on: RwSignal<bool>,
}

impl Preferences {
    pub(super) fn new() -> Self {
        let preference = |name| Preference { name, is_on: RwSignal::new(false) };
        let all = Self {
            keys: preference("kessai.keys"),
            undo: preference("kessai.undo"),
            has_scripts: RwSignal::new(false),
        };
        Effect::new(move || {
            all.has_scripts.set(true);
            all.load();
        });
        // Another tab has changed one.
        listen(leptos::ev::storage, move |_| all.load());
        all
    }

    fn load(self) {
        for preference in [self.keys, self.undo] {
            let is_on = stored(preference.name).as_deref() != Some("off");
            preference.is_on.maybe_update(|was_on| std::mem::replace(was_on, is_on) != is_on);
        }
    }
}

impl Preference {
    pub fn is_on(self) -> bool {
        self.is_on.get()
    }

    pub fn checkbox(self, label: &'static str) -> AnyView {
        let set = move |event| {
            let is_on = event_target_checked(&event);
            store(self.name, if is_on { "on" } else { "off" });
            self.is_on.set(is_on);
        };
        view! { <label class="check"><input type="checkbox" prop:checked=move || self.is_on() on:change=set />{label}</label> }
            .into_any()
    }
}
