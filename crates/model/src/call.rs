use serde::{Deserialize, Serialize};

use crate::json::{Node, has_lone_surrogate};
use crate::word::words;
use crate::{GuardrailResult, Json};

words! {
    CallKind {
        /// A function tool, or a tool of an MCP server that the app itself calls.
        Function = "function",
        /// A tool of an MCP server that the model's provider calls.
        HostedMcp = "hosted_mcp",
        Shell = "shell",
        ApplyPatch = "apply_patch",
        Computer = "computer",
        /// A tool whose input is free text.
        Custom = "custom",
        /// Not a call, but a run's input that a guardrail has held for a person.
        HeldInput = "held_input",
        /// Likewise, what a tool returned.
        HeldResult = "held_result",
        /// Likewise, a run's final output.
        HeldOutput = "held_output",
    }
}

/// An interrupted tool call, with all that is known about it at intake.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Call {
    pub agent: Option<String>,
    pub tool: String,
    pub kind: CallKind,
    pub call_id: Option<String>,
    pub mcp_server: Option<String>,
    pub arguments: String,
    pub description: Option<String>,
    pub schema: Option<Json>,
    pub before: Option<Json>,
    pub guardrails: Vec<GuardrailResult>,
}

impl CallKind {
    /// Whether its arguments are plain text and not JSON.
    pub fn is_free_text(self) -> bool {
        self == Self::Custom || self.is_held()
    }

    pub fn is_held(self) -> bool {
        matches!(self, Self::HeldInput | Self::HeldResult | Self::HeldOutput)
    }

    /// Whether a tool of this kind would receive the same from both texts.
    pub fn same_arguments(self, left: &str, right: &str) -> bool {
        if left == right {
            return true;
        }
        // Different halves of surrogate pairs read alike, so only equal text will do for them.
        if has_lone_surrogate(left) || has_lone_surrogate(right) {
            return false;
        }
        let (Ok(left), Ok(right)) = (Node::parse(left), Node::parse(right)) else { return false };
        !self.is_free_text() && left.sorted() == right.sorted()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spacing_and_key_order_matter_only_in_free_text() {
        let (left, right) = (r#"{"a":1,"b":["\ufffd"]}"#, r#"{ "b": ["\ufffd"], "a": 1 }"#);
        assert!(CallKind::Shell.same_arguments(left, right));
        assert!(!CallKind::Custom.same_arguments(left, right));
    }

    #[test]
    fn values_that_only_look_alike_differ() {
        for (left, right) in [
            (r#"{"a":1}"#, r#"{"a":"1"}"#),
            (r#"{"a":2}"#, r#"{"a":1,"a":2}"#),
            ("[12345678901234567891]", "[12345678901234567892]"),
            (r#"["\ud83d"]"#, r#"["\ud83e"]"#),
        ] {
            assert!(!CallKind::Function.same_arguments(left, right), "{left} {right}");
        }
    }
}
