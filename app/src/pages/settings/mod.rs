//! One's own account, and for an admin the project's members and tokens.

mod account;
mod members;
mod tokens;

use kessai_model::{Member, SignIn, TokenInfo};
use leptos::prelude::*;
use leptos::server_fn::codec::GetUrl;
use leptos_meta::Title;
use serde::{Deserialize, Serialize};

use crate::browser::{Preferences, on_change};
use crate::components::{Frame, Section, Viewer, kept, loaded};
use crate::error::Refusal;
use crate::links::Filter;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SettingsData {
    viewer: Viewer,
    /// For an admin.
    members: Option<Vec<Member>>,
    tokens: Vec<TokenInfo>,
    sign_ins: Vec<SignIn>,
}

#[component]
pub fn Settings() -> impl IntoView {
    let filter = Filter::in_url();
    let data = Resource::new(move || filter.get().project, load_settings);
    let reload = move || data.refetch();
    on_change(reload);
    let (members, tokens, account) =
        (members::Forms::new(reload), tokens::Forms::new(reload), account::Forms::new(reload));
    let preferences: Preferences = expect_context();
    let page = move |data: SettingsData| {
        let viewer = data.viewer;
        let members = data.members.map(|list| members.card(list, &viewer));
        let (tokens, account) =
            (tokens.card(data.tokens, &viewer), account.cards(data.sign_ins, &viewer));
        view! {
            <Frame viewer section=Section::Settings>
                <main class="sheet settings">
                    <header class="page-heading"><h1>"Settings"</h1></header>
                    <div class="columns">
                        <div class="stack">{members}{tokens}</div>
                        <div class="stack">
                            <section class="card needs-scripts">
                                <header><h2>"In this browser"</h2></header>
                                <div class="row lines">
                                    {preferences.keys.checkbox("Keyboard shortcuts")}
                                    {preferences.undo.checkbox("Five seconds to undo a decision")}
                                </div>
                            </section>
                            {account}
                        </div>
                    </div>
                </main>
            </Frame>
        }
        .into_any()
    };
    view! {
        <Title text="Settings" />
        {loaded(data, page)}
    }
}

/// A secret that was just made, and cannot be shown again.
fn secret(label: &'static str, text: impl Fn() -> Option<String> + Send + 'static) -> AnyView {
    let shown = move || {
        text().map(|text| view! { <label class="row secret">{label}<input readonly prop:value=text /></label> })
    };
    kept([((), shown.into_any())])
}

#[server(prefix = "/ui", endpoint = "settings", input = GetUrl)]
async fn load_settings(#[server(default)] project: String) -> Result<SettingsData, Refusal> {
    let request = crate::request::Request::try_current().ok_or(Refusal::Unavailable)?;
    crate::request::signed_in(async move |engine, actor| {
        let viewer = Viewer::load(&engine, &actor, &project).await?;
        let members = match viewer.may(kessai_model::Permission::Manage) {
            true => Some(engine.members(&actor, &viewer.project).await?),
            false => None,
        };
        let tokens = engine.tokens(&actor, &viewer.project).await?;
        let sign_ins = engine.sign_ins(&actor, &request.session_secret()?).await?;
        Ok(SettingsData { viewer, members, tokens, sign_ins })
    })
    .await
}
