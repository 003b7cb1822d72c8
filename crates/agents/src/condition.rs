//! Expressions in CEL, the Common Expression Language.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use cel::{Context, Env, Program};
use serde_json::Value;

use crate::{DefinitionError, Subject, ToolContext};

static ENVIRONMENT: LazyLock<Arc<Env>> = LazyLock::new(|| Arc::new(Env::stdlib()));

/// CEL's own types and namespaces, which look like variables.
const BUILT_IN_NAMES: [&str; 11] = [
    "bool",
    "bytes",
    "double",
    "int",
    "list",
    "map",
    "null_type",
    "optional",
    "string",
    "type",
    "uint",
];

/// An expression over `text`, `json` (the text parsed, or null), `args`, `tool`, `agent` and
/// `metadata` (the run's context).
#[derive(Clone)]
pub struct Condition(Arc<Program>);

impl Condition {
    pub(crate) const VARIABLES: [&str; 6] = ["text", "json", "args", "tool", "agent", "metadata"];

    pub fn new(source: &str) -> Result<Self, DefinitionError> {
        let program =
            ENVIRONMENT.compile(source).map_err(|error| DefinitionError(error.to_string()))?;
        // A misspelt name would otherwise show only as a guardrail that always trips.
        let is_known =
            |name: &&str| Self::VARIABLES.contains(name) || BUILT_IN_NAMES.contains(name);
        if let Some(name) =
            program.references().variables().into_iter().find(|name| !is_known(name))
        {
            let variables = Self::VARIABLES.join(", ");
            return Err(DefinitionError(format!(
                "`{name}` is not known; the variables are {variables}"
            )));
        }
        Ok(Self(Arc::new(program)))
    }

    pub(crate) fn about(&self, subject: &Subject) -> Result<Value, String> {
        let json = serde_json::from_str(&subject.text).unwrap_or_default();
        self.evaluate([
            subject.text.as_str().into(),
            to_cel(&json),
            subject.arguments.as_deref().map_or(cel::Value::Null, to_cel),
            subject.tool.as_deref().into(),
            subject.agent.as_str().into(),
            to_cel(&subject.context),
        ])
    }

    /// A condition that cannot be evaluated asks for approval.
    pub(crate) fn asks_approval(&self, tool: &str, arguments: &Value, call: &ToolContext) -> bool {
        let (text, args) = (arguments.to_string().into(), to_cel(arguments));
        let variables = [
            text,
            args.clone(),
            args,
            tool.into(),
            call.agent.as_str().into(),
            to_cel(&call.context),
        ];
        self.evaluate(variables) != Ok(Value::Bool(false))
    }

    fn evaluate(&self, variables: [cel::Value; 6]) -> Result<Value, String> {
        let mut context = Context::with_env(ENVIRONMENT.clone());
        for (name, value) in Self::VARIABLES.into_iter().zip(variables) {
            context.add_variable_from_value(name, value);
        }
        let value = self.0.execute(&context).map_err(|error| match error {
            cel::ExecutionError::NoSuchKey(key) => format!("there is no key `{key}`"),
            // Other messages quote values, which may be text that must be withheld.
            _ => "the expression does not fit the values that it was given".to_owned(),
        })?;
        value.json().map_err(|_| "the expression's value has no JSON form".into())
    }
}

/// Whole numbers become CEL's `int`, so that `args.amount - 100` works as it reads.
fn to_cel(value: &Value) -> cel::Value {
    match value {
        Value::Null => cel::Value::Null,
        Value::Bool(value) => (*value).into(),
        Value::Number(number) => (number.as_i64().map(cel::Value::Int))
            .or(number.as_u64().map(cel::Value::UInt))
            .unwrap_or(cel::Value::Float(number.as_f64().unwrap_or(f64::NAN))),
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => items.iter().map(to_cel).collect::<Vec<_>>().into(),
        Value::Object(fields) => fields
            .iter()
            .map(|(key, value)| (key.clone(), to_cel(value)))
            .collect::<HashMap<_, _>>()
            .into(),
    }
}
