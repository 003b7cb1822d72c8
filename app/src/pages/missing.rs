use leptos::prelude::*;
use leptos_meta::Title;

use crate::components::refused;
use crate::error::Refusal;

#[component]
pub fn Missing() -> impl IntoView {
    #[cfg(feature = "ssr")]
    if let Some(request) = crate::request::Request::try_current() {
        request.report(Refusal::NotFound);
    }
    view! {
        <Title text="Not found" />
        {refused(Refusal::NotFound, "/")}
    }
}
