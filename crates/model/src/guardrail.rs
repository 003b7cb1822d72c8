use serde::{Deserialize, Serialize};

use crate::Json;
use crate::word::words;

words! {
    /// What a guardrail checks.
    Stage {
        Input = "input",
        Output = "output",
        ToolInput = "tool_input",
        ToolOutput = "tool_output",
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct GuardrailResult {
    pub stage: Stage,
    /// Null for a guardrail that was not given a name.
    pub name: Option<String>,
    /// A tool guardrail has tripped unless it allowed.
    pub tripped: bool,
    #[serde(default)]
    pub output_info: Json,
    /// The call that a tool guardrail checked, if its runtime says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call_id: Option<String>,
}

impl GuardrailResult {
    /// The results in `all` that `known` does not account for. Equal results count separately.
    pub fn without(all: Vec<Self>, known: &[Self]) -> Vec<Self> {
        let mut unmatched = std::collections::HashMap::<_, usize>::new();
        for result in known {
            *unmatched.entry(result.identity()).or_default() += 1;
        }
        all.into_iter()
            .filter(|result| match unmatched.get_mut(&result.identity()) {
                Some(count) if *count > 0 => {
                    *count -= 1;
                    false
                }
                _ => true,
            })
            .collect()
    }

    fn identity(&self) -> (Stage, Option<String>, bool, String, Option<String>) {
        let Self { stage, name, tripped, output_info, call_id } = self;
        (*stage, name.clone(), *tripped, output_info.as_str().to_owned(), call_id.clone())
    }
}
