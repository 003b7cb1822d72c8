use kessai_model::{Permission, TokenId, TokenInfo};
use leptos::prelude::*;

use super::secret;
use crate::components::{Tone, Viewer, agent_text, ago, form_refusal, pill, reloading};
use crate::error::Refusal;

#[derive(Clone, Copy)]
pub struct Forms {
    create: ServerAction<CreateToken>,
    revoke: ServerAction<RevokeToken>,
}

impl Forms {
    pub fn new(reload: impl Fn() + Copy + 'static) -> Self {
        Self { create: reloading(reload), revoke: reloading(reload) }
    }

    pub fn card(self, tokens: Vec<TokenInfo>, viewer: &Viewer) -> AnyView {
        let rows = tokens.into_iter().map(|token| {
            let created = ago(token.created_at, viewer.now);
            view! {
                <ActionForm action=self.revoke attr:class="row entry">
                    <input type="hidden" name="id" value=token.id.to_string() />
                    <span class="name">{agent_text(&token.holder)}" "{pill(Tone::Plain, token.kind.as_str())}</span>
                    <span class="quiet">{created}</span>
                    <button class="button danger">"Revoke"</button>
                </ActionForm>
            }
            .into_any()
        });
        let form = |content: AnyView| {
            let project = viewer.project.clone();
            view! {
                <ActionForm action=self.create attr:class="row entry needs-scripts">
                    <input type="hidden" name="project" value=project />
                    {content}
                </ActionForm>
            }
        };
        let for_agent = view! {
            <input class="name" name="agent" required placeholder="The app’s name" aria-label="The app’s name" />
            <button class="button primary">"New agent token"</button>
        };
        let for_me = view! {
            <span class="name quiet">"A personal token acts as you through the API."</span>
            <button class="button">"New personal token"</button>
        };
        view! {
            <section class="card" aria-label="Tokens">
                <header><h2>"API tokens"</h2></header>
                {form_refusal(self.revoke)}
                {rows.collect_view()}
                {viewer.may(Permission::Manage).then(|| form(for_agent.into_any()))}
                {form(for_me.into_any())}
                {form_refusal(self.create)}
                {secret("New token. Copy it now; it cannot be shown again.", move || self.create.value().get()?.ok())}
            </section>
        }
        .into_any()
    }
}

#[server(prefix = "/ui", endpoint = "create_token")]
async fn create_token(
    project: String,
    #[server(default)] agent: Option<String>,
) -> Result<String, Refusal> {
    use kessai_engine::TokenHolder;
    crate::request::signed_in(async move |engine, actor| {
        let holder = agent.as_deref().map_or(TokenHolder::User(actor.name()), TokenHolder::Agent);
        Ok(engine.create_token(&actor, &project, holder).await?)
    })
    .await
}

#[server(prefix = "/ui", endpoint = "revoke_token")]
async fn revoke_token(id: TokenId) -> Result<(), Refusal> {
    crate::request::signed_in(async move |engine, actor| {
        Ok(engine.revoke_token(&actor, &id).await?)
    })
    .await
}
