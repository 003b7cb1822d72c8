use std::sync::Arc;

use schemars::JsonSchema;
use serde_json::Value;

use crate::models::Model;
use crate::schema::Schema;
use crate::{Guardrail, Tool};

#[derive(Clone)]
pub struct Agent {
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) instructions: String,
    pub(crate) model: Arc<dyn Model>,
    pub(crate) tools: Vec<Tool>,
    pub(crate) handoffs: Vec<String>,
    pub(crate) output_schema: Option<Schema>,
    pub(crate) input_guardrails: Vec<Guardrail>,
    pub(crate) output_guardrails: Vec<Guardrail>,
}

impl Agent {
    pub fn new(name: impl Into<String>, model: impl Model + 'static) -> Self {
        Self {
            name: name.into(),
            description: String::new(),
            instructions: String::new(),
            model: Arc::new(model),
            tools: Vec::new(),
            handoffs: Vec::new(),
            output_schema: None,
            input_guardrails: Vec::new(),
            output_guardrails: Vec::new(),
        }
    }

    pub fn instructions(self, instructions: impl Into<String>) -> Self {
        Self { instructions: instructions.into(), ..self }
    }

    /// What other agents are told of this one, to decide on a handoff.
    pub fn description(self, description: impl Into<String>) -> Self {
        Self { description: description.into(), ..self }
    }

    pub fn tool(mut self, tool: Tool) -> Self {
        self.tools.push(tool);
        self
    }

    /// Lets this agent pass the conversation to another of the same workflow.
    pub fn handoff(mut self, agent: impl Into<String>) -> Self {
        self.handoffs.push(agent.into());
        self
    }

    /// The final output is the JSON of a `T`.
    pub fn output<T: JsonSchema>(self) -> Self {
        Self { output_schema: Some(Schema::of::<T>()), ..self }
    }

    pub fn output_schema(self, schema: Value) -> Self {
        Self { output_schema: Some(Schema::new(schema)), ..self }
    }

    /// Runs when a run begins with this agent, but not after a handoff to it.
    pub fn input_guardrail(mut self, guardrail: Guardrail) -> Self {
        self.input_guardrails.push(guardrail);
        self
    }

    /// Runs when this agent gives the final output.
    pub fn output_guardrail(mut self, guardrail: Guardrail) -> Self {
        self.output_guardrails.push(guardrail);
        self
    }

    pub(crate) fn find_tool(&self, name: &str) -> Option<&Tool> {
        self.tools.iter().find(|tool| tool.name == name)
    }

    pub(crate) fn find_handoff(&self, tool: &str) -> Option<&String> {
        self.handoffs.iter().find(|agent| handoff_tool(agent) == tool)
    }
}

pub(crate) fn handoff_tool(agent: &str) -> String {
    let name =
        agent.chars().map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '_' });
    format!("transfer_to_{}", name.collect::<String>())
}
