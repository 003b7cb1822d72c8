use leptos::prelude::*;
use leptos_meta::{Title, provide_meta_context};
use leptos_router::components::{FlatRoutes, Route, Router};
use leptos_router::path;

use crate::browser::{self, KeyHelp};
use crate::components::{ToastArea, Toasts};
use crate::pages::{
    Missing, Queue, ReviewDesk, RunDetail, Runs, Settings, Setup, SignInPage, Together,
};

#[component]
pub fn App() -> impl IntoView {
    provide_meta_context();
    browser::provide();
    provide_context(Toasts::default());
    // With this set, a page stays on screen until the next one has its data.
    let (is_routing, set_is_routing) = signal(false);
    view! {
        <Title formatter=|page| format!("{page} · Kessai") />
        <div class="progress" class:active=is_routing></div>
        <Router set_is_routing>
            <FlatRoutes fallback=|| Missing().into_any()>
                <Route path=path!("/") view=|| Queue().into_any() />
                <Route path=path!("/reviews/:id") view=|| ReviewDesk().into_any() />
                <Route path=path!("/runs") view=|| Runs().into_any() />
                <Route path=path!("/runs/:id") view=|| RunDetail().into_any() />
                <Route path=path!("/together") view=|| Together().into_any() />
                <Route path=path!("/settings") view=|| Settings().into_any() />
                <Route path=path!("/login") view=|| SignInPage().into_any() />
                <Route path=path!("/setup") view=|| Setup().into_any() />
            </FlatRoutes>
            <ToastArea />
            <KeyHelp />
        </Router>
    }
}
