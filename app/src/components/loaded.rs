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
    let show = move || {
        Suspend::new(async move {
            match data.await {
                Ok(data) => page(data),
                Err(refusal) => {
                    refused(refusal, &location.pathname.try_get_untracked().unwrap_or_default())
                }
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
