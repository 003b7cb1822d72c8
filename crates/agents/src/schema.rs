use std::sync::Arc;

use kessai_model::json::Node;
use kessai_model::{ArgumentsProblem, Json, NumberReader};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::Value;

use crate::DefinitionError;

/// A JSON Schema, compiled once.
#[derive(Clone)]
pub struct Schema {
    pub json: Arc<Value>,
    validator: Result<Arc<jsonschema::Validator>, String>,
}

impl Schema {
    pub fn new(json: Value) -> Self {
        let validator = jsonschema::validator_for(&json).map(Arc::new);
        Self {
            validator: validator.map_err(|error| format!("at {}: {error}", error.instance_path())),
            json: Arc::new(json),
        }
    }

    pub fn of<T: JsonSchema>() -> Self {
        // Local model servers follow references poorly.
        let settings = SchemaSettings::draft2020_12().with(|settings| {
            settings.inline_subschemas = true;
            settings.meta_schema = None;
        });
        Self::new(settings.into_generator().into_root_schema_for::<T>().to_value())
    }

    pub fn check(&self) -> Result<(), DefinitionError> {
        let invalid = |cause| DefinitionError(format!("the schema is not valid: {cause}"));
        self.validator.as_ref().map(drop).map_err(invalid)
    }

    pub fn to_json(&self) -> Json {
        Json::from_value(&self.json)
    }

    /// Reads a model's text, provided that the value is exactly what the text shows.
    pub fn read(&self, text: &str, numbers: NumberReader) -> Result<Value, String> {
        if let Some(problem) = ArgumentsProblem::find(text, numbers) {
            return Err(problem.to_string());
        }
        // serde_json would swap an object with such a key for the JSON that its value spells.
        let is_magic = |(key, _): &(String, Node)| key.starts_with("$serde_json::");
        let has_magic =
            |node: &Node| matches!(node, Node::Object(fields) if fields.iter().any(is_magic));
        if Node::parse(text).is_ok_and(|root| root.walk().any(has_magic)) {
            return Err("a key starts with the reserved `$serde_json::`".into());
        }
        let value = serde_json::from_str(text).map_err(|error| error.to_string())?;
        self.validator.as_ref()?.validate(&value).map_err(|error| {
            match error.instance_path().as_str() {
                "" => error.masked().to_string(),
                path => format!("at {path}: {}", error.masked()),
            }
        })?;
        Ok(value)
    }
}
