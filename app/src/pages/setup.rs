//! Where a one-time link leads: the first admin's, an invitation, or a password reset.

use kessai_model::LinkPurpose;
use leptos::prelude::*;
use leptos::server_fn::codec::GetUrl;
use leptos_meta::Title;
use leptos_router::hooks::use_query_map;
use serde::{Deserialize, Serialize};

use crate::components::{Credentials, form_refusal, loaded};
use crate::error::Refusal;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LinkInfo {
    purpose: LinkPurpose,
    email: Option<String>,
    project: String,
}

#[component]
pub fn Setup() -> impl IntoView {
    let action = ServerAction::<FollowLink>::new();
    let query = use_query_map();
    let token = move || query.read_untracked().get("token").unwrap_or_default();
    let link = Resource::new(token, read_link);
    let page = move |link: Option<LinkInfo>| {
        let panel = link.map_or_else(spent, |link| form(action, token(), link));
        view! { <main class="gate"><span class="brand">"Kessai"</span>{panel}</main> }.into_any()
    };
    view! {
        <Title text="Welcome" />
        {loaded(link, page)}
    }
}

fn form(action: ServerAction<FollowLink>, token: String, link: LinkInfo) -> AnyView {
    let (heading, advice, button) = match link.purpose {
        LinkPurpose::Setup => ("Create the first admin".into(), None, "Create admin"),
        LinkPurpose::Invitation => (
            format!("Join {}", link.project),
            Some("Choose a password, or enter yours if you already have an account."),
            "Join",
        ),
        LinkPurpose::Reset => (
            "Choose a new password".into(),
            Some("You will be signed out everywhere else."),
            "Set password",
        ),
    };
    view! {
        <ActionForm action attr:class="panel">
            <h1>{heading}</h1>
            {advice.map(|advice| view! { <p class="quiet">{advice}</p> })}
            {form_refusal(action)}
            <input type="hidden" name="token" value=token />
            <Credentials is_new=true email=link.email />
            <button class="button primary" disabled=move || action.pending().get()>{button}</button>
        </ActionForm>
    }
    .into_any()
}

fn spent() -> AnyView {
    view! {
        <div class="panel">
            <h1>"This link no longer works"</h1>
            <p>"It has been used, or is more than a day old. An admin can make another. Until there is one, Kessai prints a new link each time it starts."</p>
            <a class="button primary" href="/login">"Sign in"</a>
        </div>
    }
    .into_any()
}

#[server(prefix = "/ui", endpoint = "read_link", input = GetUrl)]
async fn read_link(#[server(default)] token: String) -> Result<Option<LinkInfo>, Refusal> {
    crate::request::anyone(async move |request| match request.engine.link(&token).await {
        Err(kessai_engine::Error::NotFound(_)) => Ok(None),
        link => Ok(link.map(|link| {
            Some(LinkInfo { purpose: link.purpose, email: link.email, project: link.project })
        })?),
    })
    .await
}

#[server(prefix = "/ui", endpoint = "follow_link")]
async fn follow_link(token: String, email: String, password: String) -> Result<(), Refusal> {
    crate::request::anyone(async move |request| {
        let user =
            request.engine.follow_link(&token, &email, password.into(), request.peer()?).await;
        request.start_session(&user.map_err(Refusal::of_password_check)?).await?;
        request.go_to("/");
        Ok(())
    })
    .await
}
