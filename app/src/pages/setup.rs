use leptos::prelude::*;
use leptos::server_fn::codec::GetUrl;
use leptos_meta::Title;
use leptos_router::hooks::use_query_map;

use crate::components::{Credentials, form_refusal, loaded};
use crate::error::Refusal;

/// Where the link that a new server prints leads.
#[component]
pub fn Setup() -> impl IntoView {
    let action = ServerAction::<CreateFirstAdmin>::new();
    let query = use_query_map();
    let token = move || query.read_untracked().get("token").unwrap_or_default();
    let is_valid = Resource::new(token, is_setup_link);
    let page = move |is_valid| {
        let panel = if is_valid { form(action, token()) } else { spent() };
        view! { <main class="gate"><span class="brand">"Kessai"</span>{panel}</main> }.into_any()
    };
    view! {
        <Title text="Create the first admin" />
        {loaded(is_valid, page)}
    }
}

fn form(action: ServerAction<CreateFirstAdmin>, token: String) -> AnyView {
    view! {
        <ActionForm action attr:class="panel">
            <h1>"Create the first admin"</h1>
            {form_refusal(action.value().into())}
            <input type="hidden" name="token" value=token />
            <Credentials is_new=true />
            <button class="button primary" disabled=move || action.pending().get()>"Create admin"</button>
        </ActionForm>
    }
    .into_any()
}

fn spent() -> AnyView {
    view! {
        <div class="panel">
            <h1>"This link no longer works"</h1>
            <p>"It has been used, or is more than a day old. Until there is an admin, Kessai prints a new one each time it starts."</p>
            <a class="button primary" href="/login">"Sign in"</a>
        </div>
    }
    .into_any()
}

#[server(prefix = "/ui", endpoint = "is_setup_link", input = GetUrl)]
async fn is_setup_link(#[server(default)] token: String) -> Result<bool, Refusal> {
    crate::request::anyone(async move |request| {
        match request.engine.check_setup_link(&token).await {
            Err(kessai_engine::Error::NotFound(_)) => Ok(false),
            outcome => Ok(outcome.map(|()| true)?),
        }
    })
    .await
}

#[server(prefix = "/ui", endpoint = "create_first_admin")]
async fn create_first_admin(token: String, email: String, password: String) -> Result<(), Refusal> {
    crate::request::anyone(async move |request| {
        let user = request.engine.create_first_admin(&token, &email, password.into()).await?;
        request.start_session(&user).await?;
        request.go_to("/");
        Ok(())
    })
    .await
}
