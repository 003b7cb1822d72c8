//! The URLs of pages. Filters live in the URL, so that any view can be shared.

use std::str::FromStr;

use kessai_model::{ReviewId, RunId};
use leptos::prelude::*;
use leptos_router::hooks::use_query_map;
use serde::{Deserialize, Serialize};

use crate::error::Refusal;

/// Which part of a list is shown. An empty field means the default.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Filter {
    pub project: String,
    pub status: String,
    pub q: String,
    pub workflow: String,
    pub tool: String,
    pub flagged: String,
    /// Seconds.
    pub due: String,
    pub sort: String,
    pub cursor: String,
}

impl Filter {
    pub fn in_url() -> Memo<Self> {
        let query = use_query_map();
        Memo::new(move |_| {
            let field = |name| query.read().get(name).unwrap_or_default();
            Self {
                project: field("project"),
                status: field("status"),
                q: field("q"),
                workflow: field("workflow"),
                tool: field("tool"),
                flagged: field("flagged"),
                due: field("due"),
                sort: field("sort"),
                cursor: field("cursor"),
            }
        })
    }

    pub fn of_project(project: &str) -> Self {
        Self { project: project.to_owned(), ..Self::default() }
    }

    pub fn with_status(&self, status: &str) -> Self {
        Self { status: status.to_owned(), cursor: String::new(), ..self.clone() }
    }

    pub fn with_cursor(&self, cursor: &str) -> Self {
        Self { cursor: cursor.to_owned(), ..self.clone() }
    }

    pub fn at(&self, path: &str) -> String {
        self.url(path, "")
    }

    /// A review beside this list, set against a baseline.
    pub fn comparing(&self, id: &ReviewId, baseline: &str) -> String {
        self.url(&review(id), baseline)
    }

    fn url(&self, path: &str, compare: &str) -> String {
        let Self { project, status, q, workflow, tool, flagged, due, sort, cursor } = self;
        with_query(
            path,
            [
                ("project", &**project),
                ("status", status),
                ("q", q),
                ("workflow", workflow),
                ("tool", tool),
                ("flagged", flagged),
                ("due", due),
                ("sort", sort),
                ("cursor", cursor),
                ("compare", compare),
            ],
        )
    }
}

/// Reads a field of a [`Filter`].
#[cfg_attr(not(feature = "ssr"), expect(dead_code))]
pub fn parsed<T: FromStr>(field: &str) -> Result<Option<T>, Refusal> {
    (!field.is_empty()).then(|| field.parse().map_err(|_| Refusal::BadRequest)).transpose()
}

pub fn review(id: &ReviewId) -> String {
    format!("/reviews/{id}")
}

pub fn together(ids: &[ReviewId]) -> String {
    format!("/together?ids={}", ids.iter().map(ReviewId::as_str).collect::<Vec<_>>().join(","))
}

pub fn run(id: &RunId) -> String {
    format!("/runs/{id}")
}

pub fn sign_in(next: &str) -> String {
    with_query("/login", [("next", if next == "/" { "" } else { next })])
}

/// `path` if it leads to this site, and the queue otherwise.
#[cfg(feature = "ssr")]
pub fn local(path: &str) -> &str {
    let is_plain = path.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    if is_plain && path.starts_with('/') && !path.contains("//") { path } else { "/" }
}

fn with_query<const N: usize>(path: &str, fields: [(&str, &str); N]) -> String {
    let given = fields.into_iter().filter(|(_, value)| !value.is_empty());
    let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish();
    if query.is_empty() { path.to_owned() } else { format!("{path}?{query}") }
}
