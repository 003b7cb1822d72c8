use leptos::prelude::*;
use leptos_meta::Title;
use leptos_router::hooks::use_query_map;

use crate::components::{Credentials, form_refusal};
use crate::error::Refusal;

#[component]
pub fn SignInPage() -> impl IntoView {
    let action = ServerAction::<SignIn>::new();
    let next = use_query_map().read_untracked().get("next").unwrap_or_default();
    view! {
        <Title text="Sign in" />
        <main class="gate">
            <span class="brand">"Kessai"</span>
            <ActionForm action attr:class="panel">
                <h1>"Sign in"</h1>
                {form_refusal(action)}
                <input type="hidden" name="next" value=next />
                <Credentials is_new=false />
                <button class="button primary" disabled=move || action.pending().get()>"Sign in"</button>
            </ActionForm>
        </main>
    }
}

#[server(prefix = "/ui", endpoint = "sign_in")]
async fn sign_in(
    email: String,
    password: String,
    #[server(default)] next: String,
) -> Result<(), Refusal> {
    crate::request::anyone(async move |request| {
        let user = request.engine.sign_in(&email, password.into(), request.peer()?).await;
        request.start_session(&user.map_err(Refusal::of_password_check)?).await?;
        request.go_to(&next);
        Ok(())
    })
    .await
}
