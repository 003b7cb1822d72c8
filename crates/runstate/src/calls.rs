//! Where each kind of call keeps its id, its tool's name and its arguments.

use std::borrow::Cow;

use kessai_model::json::{Node, text_of};
use kessai_model::{CallKind, Json};
use serde_json::value::RawValue;

use crate::StateError;
use crate::layout::{Raw, RawItem, parse, text};

pub struct CallView<'a> {
    pub kind: CallKind,
    pub id: Cow<'a, str>,
    pub name: Cow<'a, str>,
    pub mcp_server: Raw<'a>,
    /// The field that holds the arguments.
    pub payload: &'a RawValue,
}

impl<'a> CallView<'a> {
    /// `None` if the item is not a whole call of a known kind.
    pub fn of(item: &RawItem<'a>) -> Option<Self> {
        let (kind, payload, unnamed) = match &*text(item.kind)? {
            "function_call" => (CallKind::Function, item.arguments, ""),
            "custom_tool_call" => (CallKind::Custom, item.input, ""),
            "mcp_approval_request" => (CallKind::HostedMcp, item.arguments, ""),
            "shell_call" | "local_shell_call" => (CallKind::Shell, item.action, "shell"),
            "apply_patch_call" => {
                (CallKind::ApplyPatch, item.operations.or(item.operation), "apply_patch")
            }
            "computer_call" => {
                let batch = item.actions.filter(|actions| !is_empty_list(actions));
                (CallKind::Computer, batch.or(item.action), "computer")
            }
            "hosted_tool_call" => {
                let mut request: RawItem = parse(item.provider_data?.get()).ok()?;
                request.id = request.id.or(item.id);
                request.name = request.name.or(item.name);
                request.provider_data = None;
                return Self::of(&request);
            }
            _ => return None,
        };
        let id = if kind == CallKind::HostedMcp { item.id } else { item.call_id };
        Some(Self {
            kind,
            id: text(id)?,
            name: text(item.name).unwrap_or(unnamed.into()),
            mcp_server: item.server_label,
            payload: payload?,
        })
    }

    /// The model's own text where it wrote text; otherwise JSON that does not depend on how the
    /// state was formatted.
    pub fn arguments(&self) -> Result<String, StateError> {
        if self.payload.get().starts_with('"') {
            return Ok(text_of(self.payload).into_owned());
        }
        let json = canonical(self.payload, "a call's arguments")?;
        Ok(match self.kind {
            CallKind::Computer if !self.is_list() => format!("[{}]", json.as_str()),
            _ => json.as_str().to_owned(),
        })
    }

    pub fn is_list(&self) -> bool {
        self.payload.get().starts_with('[')
    }
}

fn is_empty_list(raw: &RawValue) -> bool {
    raw.get().strip_prefix('[').is_some_and(|rest| rest.trim_start() == "]")
}

pub fn canonical(raw: &RawValue, what: &str) -> Result<Json, StateError> {
    Node::canonical(raw.get()).map_err(|error| StateError::Unreadable(format!("{what}: {error}")))
}
