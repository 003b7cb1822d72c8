//! Ready-made guardrails.

mod checker;
mod mask;
mod matching;
mod patterns;

pub use checker::{Check, checker};
pub use mask::{Sensitive, mask};
pub use matching::OnMatch;
pub use patterns::patterns;
use serde_json::{Map, Value};

use crate::{Condition, Finding, Guardrail};

/// Trips when `trip_when` holds. Its `outputInfo` has the value of each expression in `info`.
pub fn condition(name: &str, trip_when: Condition, info: Vec<(String, Condition)>) -> Guardrail {
    Guardrail::new(name, move |subject| {
        let finding = trip_when.about(&subject).and_then(|value| {
            let tripped = value.as_bool().ok_or("the condition is neither true nor false")?;
            let values = info.iter().map(|(key, expression)| {
                (key.clone(), expression.about(&subject).unwrap_or_else(Value::String))
            });
            let mut info: Map<_, _> = values.collect();
            if info.is_empty() {
                info.insert("matched".into(), tripped.into());
            }
            Ok(Finding::trip_if(tripped).info(info))
        });
        std::future::ready(finding.map_err(Into::into))
    })
}
