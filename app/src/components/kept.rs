use std::hash::Hash;

use leptos::prelude::*;
use leptos::tachys::view::keyed::keyed;

/// Views that stay in the page, with their focus and typed text, for as long as their key does.
///
/// When a page reloads its data, Leptos replaces every closure in it, and `<For>` is one. A kept
/// view outlives the render that made it, so it must own no signal or stored value.
pub fn kept<K>(views: impl IntoIterator<Item = (K, AnyView)>) -> AnyView
where
    K: Clone + Eq + Hash + Send + 'static,
{
    let views: Vec<_> = views.into_iter().collect();
    keyed(views, |(key, _)| key.clone(), |_, (_, view)| (|_| (), view)).into_any()
}
