//! What a client sends when a run pauses.

use std::borrow::Cow;
use std::fmt;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use crate::word::words;
use crate::{ArgumentsText, Call, CallKind, GuardrailResult, Json};

words! {
    /// What wrote a state.
    StateFormat {
        TypeScriptSdk = "openai-agents-js",
        PythonSdk = "openai-agents-python",
        /// Any other framework. Kessai stores the state without reading it.
        Opaque = "opaque",
        /// The server's own runtime. No client can send or lease such a state.
        BuiltIn = "built-in",
    }
}

impl StateFormat {
    /// Whether Kessai reads the calls out of such a state, and writes edits into it.
    pub fn is_sdk(self) -> bool {
        matches!(self, Self::TypeScriptSdk | Self::PythonSdk)
    }
}

/// A saved state: a JSON string, kept exactly as it was sent.
#[derive(Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(value_type = String))]
#[serde(transparent)]
pub struct StateText(Json);

impl StateText {
    pub fn new(state: &str) -> Self {
        Self(Json::string(state))
    }

    /// The state as a JSON string literal, quotes included.
    pub fn literal(&self) -> &str {
        self.0.as_str()
    }

    pub fn to_text(&self) -> Cow<'_, str> {
        self.0.to_text()
    }
}

impl<'de> Deserialize<'de> for StateText {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let state = Json::deserialize(deserializer)?;
        if state.as_str().starts_with('"') {
            Ok(Self(state))
        } else {
            Err(D::Error::custom("expected a string, such as the SDK's `state.toString()`"))
        }
    }
}

/// A state holds the app's secrets.
impl fmt::Debug for StateText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "StateText({} bytes)", self.literal().len())
    }
}

/// With an SDK's state: what the state lacks about the call at `index`.
/// With an opaque state: one whole call, which needs `tool` and `arguments`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct CallInput {
    pub index: Option<usize>,
    pub tool: Option<String>,
    pub arguments: Option<ArgumentsText>,
    /// `function` if absent. `custom` says that the arguments are free text and not JSON.
    pub kind: Option<CallKind>,
    pub call_id: Option<String>,
    pub agent: Option<String>,
    pub mcp_server: Option<String>,
    pub description: Option<String>,
    /// The JSON Schema that edited arguments must fit.
    pub schema: Option<Json>,
    /// The record that the call would change, as it stands now.
    pub before: Option<Json>,
    /// The guardrail results that are about this call.
    pub guardrails: Option<Vec<GuardrailResult>>,
}

impl CallInput {
    /// Roughly how much there is to read.
    pub fn bytes(&self) -> usize {
        let evidence = self.guardrails.iter().flatten().map(|result| &result.output_info);
        let json = evidence.chain(&self.before).chain(&self.schema).map(|json| json.as_str().len());
        json.sum::<usize>() + self.arguments.as_ref().map_or(0, |text| text.0.len())
    }
}

impl From<Call> for CallInput {
    fn from(call: Call) -> Self {
        Self {
            index: None,
            tool: Some(call.tool),
            arguments: Some(ArgumentsText(call.arguments)),
            kind: Some(call.kind),
            call_id: call.call_id,
            agent: call.agent,
            mcp_server: call.mcp_server,
            description: call.description,
            schema: call.schema,
            before: call.before,
            guardrails: Some(call.guardrails),
        }
    }
}
