use kessai_model::{Member, Role};
use leptos::prelude::*;

use super::secret;
use crate::components::{Viewer, form_refusal, kept, reloading};
use crate::error::Refusal;

const ROLES: [Role; 4] = [Role::Reviewer, Role::Lead, Role::Auditor, Role::Admin];

#[derive(Clone, Copy)]
pub struct Forms {
    change: ServerAction<ChangeMember>,
    invite: ServerAction<Invite>,
}

impl Forms {
    pub fn new(reload: impl Fn() + Copy + 'static) -> Self {
        Self { change: reloading(reload), invite: reloading(reload) }
    }

    pub fn card(self, members: Vec<Member>, viewer: &Viewer) -> AnyView {
        let project = viewer.project.clone();
        let row = move |Member { email, role }| {
            let (project, label) = (project.clone(), format!("Role of {email}"));
            view! {
                <ActionForm action=self.change attr:class="row entry">
                    <input type="hidden" name="project" value=project />
                    <input type="hidden" name="email" value=email.clone() />
                    <span class="name">{email}</span>
                    {roles(role, label)}
                    <button class="button" name="change" value="role">"Save role"</button>
                    <button class="button needs-scripts" name="change" value="reset">"Reset password"</button>
                    <button class="button danger" name="change" value="remove">"Remove"</button>
                </ActionForm>
            }
            .into_any()
        };
        let key = |member: &Member| (viewer.project.clone(), member.email.clone(), member.role);
        let rows = kept(members.into_iter().map(|member| (key(&member), row(member))));
        let (project, heading) = (viewer.project.clone(), format!("Members of {}", viewer.project));
        let link = |token: String| {
            format!("{}/setup?token={token}", location().origin().unwrap_or_default())
        };
        view! {
            <section class="card" aria-label="Members">
                <header><h2>{heading}</h2></header>
                {form_refusal(self.change)}
                {rows}
                {secret("Password reset link. Send it yourself; it works once, for a day.", move || self.change.value().get()?.ok()?.map(link))}
                <ActionForm action=self.invite attr:class="row entry needs-scripts">
                    <input type="hidden" name="project" value=project />
                    <input class="name" type="email" name="email" required placeholder="E-mail address" aria-label="E-mail address to invite" />
                    {roles(Role::Reviewer, "Role to invite as".into())}
                    <button class="button primary">"Invite"</button>
                </ActionForm>
                {form_refusal(self.invite)}
                {secret("Invitation link. Send it yourself; it works once, for a day.", move || self.invite.value().get()?.ok().map(link))}
            </section>
        }
        .into_any()
    }
}

fn roles(current: Role, label: String) -> AnyView {
    let options =
        ROLES.map(|role| view! { <option selected=role == current>{role.as_str()}</option> });
    view! { <select name="role" aria-label=label>{options}</select> }.into_any()
}

/// Gives the secret of a reset link, if that was the change.
#[server(prefix = "/ui", endpoint = "change_member")]
async fn change_member(
    project: String,
    email: String,
    role: Role,
    change: String,
) -> Result<Option<String>, Refusal> {
    crate::request::signed_in(async move |engine, actor| match change.as_str() {
        "role" => Ok(engine.set_role(&actor, &email, &project, role).await.map(|()| None)?),
        "remove" => Ok(engine.remove_member(&actor, &email, &project).await.map(|()| None)?),
        "reset" => Ok(Some(engine.new_reset_link(&actor, &email, &project).await?)),
        _ => Err(Refusal::BadRequest),
    })
    .await
}

#[server(prefix = "/ui", endpoint = "invite")]
async fn invite(project: String, email: String, role: Role) -> Result<String, Refusal> {
    crate::request::signed_in(async move |engine, actor| {
        Ok(engine.invite(&actor, &email, &project, role).await?)
    })
    .await
}
