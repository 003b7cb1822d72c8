use leptos::prelude::*;
use leptos_router::hooks::use_location;

use crate::error::Refusal;
use crate::links;

/// Shows a page once its one resource has loaded, or else why it did not.
pub fn loaded<T: Clone + Send + Sync + 'static>(
    data: Resource<Result<T, Refusal>>,
    page: impl Fn(T) -> AnyView + Copy + Send + Sync + 'static,
) -> AnyView {
    let location = use_location();
    // A reload that fails leaves the page as it was, with all that was typed into it.
    let last_good = StoredValue::new(None::<(String, T)>);
    let show = move || {
        Suspend::new(async move {
            let outcome = data.await;
            let here = location.pathname.try_get_untracked().unwrap_or_default();
            let kept = || last_good.try_get_value().flatten().filter(|(path, _)| *path == here);
            match outcome {
                Ok(data) => {
                    if cfg!(feature = "hydrate") {
                        last_good.try_set_value(Some((here, data.clone())));
                    }
                    page(data)
                }
                Err(refusal @ Refusal::Unavailable) => {
                    kept().map_or_else(|| refused(refusal, &here), |(_, data)| page(data))
                }
                Err(refusal) => refused(refusal, &here),
            }
        })
    };
    view! { <Transition>{show}</Transition> }.into_any()
}

pub fn refused(refusal: Refusal, here: &str) -> AnyView {
    let (heading, href, label) = match refusal {
        Refusal::SignedOut => ("Sign in to continue", links::sign_in(here), "Sign in"),
        Refusal::NotFound => ("Not found", "/".into(), "Go to the queue"),
        _ => ("This page did not load", "/".into(), "Go to the queue"),
    };
    view! {
        <main class="gate">
            <div class="panel">
                <h1>{heading}</h1>
                <p>{refusal.to_string()}</p>
                <a class="button primary" rel="external" href=href>{label}</a>
            </div>
        </main>
    }
    .into_any()
}
