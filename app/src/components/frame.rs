//! The bar around every signed-in page.

use kessai_model::{Membership, Permission, Timestamp};
use leptos::prelude::*;
use leptos::server_fn::ServerFn;
use serde::{Deserialize, Serialize};

use crate::browser::Live;
use crate::error::Refusal;
use crate::links::Filter;

const MOST_COUNTED: i64 = 999;

/// Who is looking, at which project, and when.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Viewer {
    pub email: String,
    pub memberships: Vec<Membership>,
    pub project: String,
    pub pending: i64,
    pub now: Timestamp,
    pub notice: Option<String>,
}

impl Viewer {
    /// An empty `project` means the person's own.
    #[cfg(feature = "ssr")]
    pub async fn load(
        engine: &kessai_engine::Engine,
        actor: &kessai_engine::Actor,
        project: &str,
    ) -> Result<Self, Refusal> {
        let asked = Some(project).filter(|project| !project.is_empty());
        let project = actor.project(asked, Permission::Read)?;
        Ok(Self {
            email: actor.name().to_owned(),
            memberships: actor.memberships().to_vec(),
            pending: engine.count_pending(actor, &project, MOST_COUNTED + 1).await?,
            project,
            now: engine.now(),
            notice: engine.notice().map(Into::into),
        })
    }

    pub fn may(&self, permission: Permission) -> bool {
        self.memberships.iter().any(|of| of.project == self.project && of.role.allows(permission))
    }

    /// The start of any list in this project. It is named only if there is a choice.
    pub fn home(&self) -> Filter {
        Filter::of_project(if self.memberships.len() > 1 { &self.project } else { "" })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Queue,
    Runs,
    Settings,
}

impl Section {
    fn path(self) -> &'static str {
        match self {
            Self::Queue => "/",
            Self::Runs => "/runs",
            Self::Settings => "/settings",
        }
    }
}

#[component]
pub fn Frame(viewer: Viewer, section: Section, children: Children) -> AnyView {
    let tab = |to: Section, label: String| {
        let current = (to == section).then_some("page");
        view! { <a href=viewer.home().at(to.path()) class:current=to == section aria-current=current>{label}</a> }
    };
    let queue = match viewer.pending {
        0 => "Queue".to_owned(),
        pending if pending > MOST_COUNTED => format!("Queue {MOST_COUNTED}+"),
        pending => format!("Queue {pending}"),
    };
    let (queue, runs) = (tab(Section::Queue, queue), tab(Section::Runs, "Runs".into()));
    let settings = tab(Section::Settings, "Settings".into());
    let is_connected = expect_context::<Live>().is_connected;
    let connection = move || {
        let (class, words) = if is_connected.get()? {
            ("connection", "Live")
        } else {
            ("connection lost", "Reconnecting…")
        };
        Some(view! { <span class=class>{words}</span> })
    };
    let projects = viewer.memberships.iter().map(|Membership { project, role }| {
        // A full load, which also closes the menu.
        view! {
            <a rel="external" href=Filter::of_project(project).at(section.path())>
                {project.clone()}
                <span class="aside">{role.as_str()}</span>
            </a>
        }
    });
    let projects = projects.collect_view();
    view! {
        <div class="frame">
            <header class="top-bar">
                <a class="brand" href=viewer.home().at("/")>"Kessai"</a>
                <nav aria-label="Sections">{queue}{runs}{settings}</nav>
                {viewer.notice.map(|notice| view! { <p class="banner">{notice}</p> })}
                <span aria-live="polite">{connection}</span>
                <button class="help needs-scripts" popovertarget="keys" data-key="?" aria-label="Keys">"?"</button>
                <details class="menu" name="menu">
                    <summary title="Project">{viewer.project}</summary>
                    <div>{projects}</div>
                </details>
                <details class="menu account" name="menu">
                    <summary>{viewer.email}</summary>
                    // A plain form: leaving the page also drops all that it had loaded.
                    <form method="post" action=SignOut::PATH>
                        <button>"Sign out"</button>
                    </form>
                </details>
            </header>
            {children()}
        </div>
    }
    .into_any()
}

#[server(prefix = "/ui", endpoint = "sign_out")]
async fn sign_out() -> Result<(), Refusal> {
    crate::request::anyone(async |request| {
        request.end_session().await?;
        request.go_to("/login");
        Ok(())
    })
    .await
}
