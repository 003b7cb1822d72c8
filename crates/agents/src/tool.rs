use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use kessai_model::{CallKind, NumberReader};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::schema::Schema;
use crate::{BoxError, Guardrail};

pub(crate) type Function =
    Arc<dyn Fn(Value, ToolContext) -> BoxFuture<'static, Result<Value, BoxError>> + Send + Sync>;
type Predicate = Arc<dyn Fn(&Value, &ToolContext) -> bool + Send + Sync>;

#[derive(Clone, Debug)]
pub struct ToolContext {
    pub agent: String,
    pub call_id: String,
    /// The ticket of the decision that approved the call. Kessai's is the review's id, which makes
    /// a good idempotency key.
    pub ticket: Option<String>,
    /// What the run was given with [`crate::RunState::with_context`]. The model never sees it.
    pub context: Arc<Value>,
}

/// Return this from a tool that cannot tell whether it took effect, as after a time-out. If the
/// call was approved, the run stops instead of telling the model that it failed.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct OutcomeUnknown(pub String);

#[derive(Clone)]
pub(crate) enum Action {
    Function(Function),
    /// The name of an agent of the same workflow.
    Agent(String),
}

#[derive(Clone)]
pub struct Tool {
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) schema: Schema,
    pub(crate) kind: CallKind,
    pub(crate) mcp_server: Option<String>,
    pub(crate) action: Action,
    pub(crate) approval: Option<Predicate>,
    pub(crate) before: Option<Function>,
    pub(crate) input_guardrails: Vec<Guardrail>,
    pub(crate) output_guardrails: Vec<Guardrail>,
}

impl Tool {
    /// A typed function. Its schema comes from `A`. The model is told of an error, and goes on.
    pub fn new<A, R, F>(
        name: impl Into<String>,
        description: impl Into<String>,
        run: impl Fn(A, ToolContext) -> F + Send + Sync + 'static,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema,
        R: Serialize,
        F: Future<Output = Result<R, BoxError>> + Send + 'static,
    {
        Self::of(name.into(), description.into(), Schema::of::<A>(), Action::Function(erase(run)))
    }

    /// A function whose schema is known only at run time.
    pub fn with_schema<R, F>(
        name: impl Into<String>,
        description: impl Into<String>,
        schema: Value,
        run: impl Fn(Value, ToolContext) -> F + Send + Sync + 'static,
    ) -> Self
    where
        R: Serialize,
        F: Future<Output = Result<R, BoxError>> + Send + 'static,
    {
        Self::of(name.into(), description.into(), Schema::new(schema), Action::Function(erase(run)))
    }

    /// Runs another agent of the workflow on an `input`, and returns its final output.
    pub fn agent(
        name: impl Into<String>,
        description: impl Into<String>,
        agent: impl Into<String>,
    ) -> Self {
        let schema = Schema::new(serde_json::json!({
            "type": "object",
            "properties": { "input": { "type": "string" } },
            "required": ["input"],
            "additionalProperties": false,
        }));
        Self::of(name.into(), description.into(), schema, Action::Agent(agent.into()))
    }

    fn of(name: String, description: String, schema: Schema, action: Action) -> Self {
        Self {
            name,
            description,
            schema,
            kind: CallKind::Function,
            mcp_server: None,
            action,
            approval: None,
            before: None,
            input_guardrails: Vec::new(),
            output_guardrails: Vec::new(),
        }
    }

    /// Says whether every call waits for a decision, or none.
    pub fn needs_approval(mut self, always: bool) -> Self {
        self.approval = always.then(|| Arc::new(|_: &Value, _: &ToolContext| true) as Predicate);
        self
    }

    /// A call waits if the condition holds, or if its arguments are not an `A`.
    pub fn needs_approval_when<A: DeserializeOwned>(
        mut self,
        condition: impl Fn(A, &ToolContext) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.approval = Some(Arc::new(move |arguments, context| {
            A::deserialize(arguments).map_or(true, |arguments| condition(arguments, context))
        }));
        self
    }

    /// Fetches the record that a call would change, for its reviewer.
    pub fn before<A, R, F>(
        mut self,
        fetch: impl Fn(A, ToolContext) -> F + Send + Sync + 'static,
    ) -> Self
    where
        A: DeserializeOwned,
        R: Serialize,
        F: Future<Output = Result<R, BoxError>> + Send + 'static,
    {
        self.before = Some(erase(fetch));
        self
    }

    /// Tells a reviewer's screen that the arguments are, say, a patch.
    pub fn kind(mut self, kind: CallKind) -> Self {
        self.kind = kind;
        self
    }

    /// Checks the arguments: before any pause, and again before the tool runs.
    pub fn input_guardrail(mut self, guardrail: Guardrail) -> Self {
        self.input_guardrails.push(guardrail);
        self
    }

    /// Checks what the tool returned or failed with, before the model sees it.
    pub fn output_guardrail(mut self, guardrail: Guardrail) -> Self {
        self.output_guardrails.push(guardrail);
        self
    }

    pub(crate) fn read_arguments(&self, text: &str) -> Result<Value, String> {
        // An MCP server may be written in JavaScript.
        let is_mcp = self.mcp_server.is_some();
        self.schema
            .read(text, if is_mcp { NumberReader::Doubles } else { NumberReader::MachineIntegers })
    }
}

fn erase<A, R, F>(run: impl Fn(A, ToolContext) -> F + Send + Sync + 'static) -> Function
where
    A: DeserializeOwned,
    R: Serialize,
    F: Future<Output = Result<R, BoxError>> + Send + 'static,
{
    Arc::new(move |arguments, context| {
        let running = serde_json::from_value(arguments).map(|arguments| run(arguments, context));
        async move { Ok(serde_json::to_value(running?.await?)?) }.boxed()
    })
}

/// A value as the model reads it.
pub(crate) fn text_of(value: Value) -> String {
    match value {
        Value::String(text) => text,
        other => other.to_string(),
    }
}
