use kessai_model::SignIn;
use leptos::prelude::*;

use crate::components::{Tone, Viewer, ago, form_refusal, pill, reloading};
use crate::error::Refusal;

#[derive(Clone, Copy)]
pub struct Forms {
    password: ServerAction<ChangePassword>,
    end: ServerAction<EndSignIn>,
}

impl Forms {
    pub fn new(reload: impl Fn() + Copy + 'static) -> Self {
        Self { password: reloading(reload), end: reloading(reload) }
    }

    pub fn cards(self, sign_ins: Vec<SignIn>, viewer: &Viewer) -> AnyView {
        let rows = sign_ins.into_iter().map(|sign_in| {
            let began = ago(sign_in.created_at, viewer.now);
            let control = match sign_in.is_current {
                true => pill(Tone::Good, "this browser"),
                false => view! { <button class="button danger">"End"</button> }.into_any(),
            };
            view! {
                <ActionForm action=self.end attr:class="row entry">
                    <input type="hidden" name="id" value=sign_in.id />
                    <span class="name">"Signed in "{began}</span>
                    {control}
                </ActionForm>
            }
            .into_any()
        });
        let done = move || {
            let is_done = self.password.value().get() == Some(Ok(()));
            is_done.then(|| view! { <p class="notice" role="status">"Your password is changed, and your other sign-ins have ended."</p> })
        };
        view! {
            <section class="card" aria-label="Password">
                <header><h2>"Your password"</h2></header>
                <ActionForm action=self.password attr:class="row lines">
                    <label>"Current password"<input type="password" name="current" autocomplete="current-password" required /></label>
                    <label>"New password"<input type="password" name="new" autocomplete="new-password" minlength="12" required /></label>
                    <button class="button">"Change password"</button>
                </ActionForm>
                {form_refusal(self.password)}
                {done}
            </section>
            <section class="card" aria-label="Sign-ins">
                <header><h2>"Your sign-ins"</h2></header>
                {rows.collect_view()}
                {form_refusal(self.end)}
            </section>
        }
        .into_any()
    }
}

#[server(prefix = "/ui", endpoint = "change_password")]
async fn change_password(current: String, new: String) -> Result<(), Refusal> {
    let request = crate::request::Request::try_current().ok_or(Refusal::Unavailable)?;
    crate::request::signed_in(async move |engine, actor| {
        let user =
            engine.change_password(&actor, current.into(), new.into(), request.peer()?).await;
        request.start_session(&user.map_err(Refusal::of_password_check)?).await
    })
    .await
}

#[server(prefix = "/ui", endpoint = "end_sign_in")]
async fn end_sign_in(id: String) -> Result<(), Refusal> {
    crate::request::signed_in(async move |engine, actor| {
        Ok(engine.end_sign_in(&actor, &id).await?)
    })
    .await
}
