//! Whether a tool would receive a call's arguments as a reviewer sees them.

use std::collections::HashSet;

use serde::{Deserialize, Deserializer, Serialize};

use crate::Json;
use crate::json::Node;

/// Arguments in a request: a string is their exact text; other JSON stands for its own text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(value_type = Json))]
pub struct ArgumentsText(pub String);

impl<'de> Deserialize<'de> for ArgumentsText {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(Json::deserialize(deserializer)?.to_text().into_owned()))
    }
}

/// How the code that runs a tool reads numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberReader {
    ExactIntegers,
    /// Integers are exact up to 64 bits, as in Rust.
    MachineIntegers,
    /// JavaScript, or anything that is not known to do better.
    Doubles,
}

/// Why arguments can be edited or rejected, but not approved as they are.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum ArgumentsProblem {
    #[error("they are not valid JSON ({cause})")]
    InvalidJson { cause: String },
    #[error("the key \"{key}\" appears twice, and the tool would get only one of its values")]
    DuplicateKey { key: String },
    #[error("a floating-point reader, such as JavaScript, rounds {written} to {received}")]
    RoundedInteger { written: String, received: String },
}

impl ArgumentsProblem {
    pub fn find(arguments: &str, numbers: NumberReader) -> Option<Self> {
        let root = match Node::parse(arguments) {
            Ok(root) => root,
            Err(error) => return Some(Self::InvalidJson { cause: error.to_string() }),
        };
        root.walk().find_map(|node| match node {
            Node::Object(fields) => repeated_key(fields),
            Node::Number(written) => rounding(written, numbers),
            _ => None,
        })
    }
}

fn repeated_key(fields: &[(String, Node)]) -> Option<ArgumentsProblem> {
    let mut seen = HashSet::new();
    let (key, _) = fields.iter().find(|(key, _)| !seen.insert(key))?;
    Some(ArgumentsProblem::DuplicateKey { key: key.clone() })
}

fn rounding(written: &str, numbers: NumberReader) -> Option<ArgumentsProblem> {
    const FIRST_UNSAFE_INTEGER: f64 = (1u64 << 53) as f64;

    let is_exact = match numbers {
        NumberReader::ExactIntegers => !written.contains(['.', 'e', 'E']),
        NumberReader::MachineIntegers => {
            written.parse::<i64>().is_ok() || written.parse::<u64>().is_ok()
        }
        NumberReader::Doubles => false,
    };
    if is_exact {
        return None;
    }
    let value: f64 = written.parse().ok()?;
    if value.abs() < FIRST_UNSAFE_INTEGER {
        return None;
    }
    let received = value.to_string();
    (significant_digits(written) != significant_digits(&received))
        .then(|| ArgumentsProblem::RoundedInteger { written: written.to_owned(), received })
}

fn significant_digits(number: &str) -> String {
    let mantissa = number.chars().take_while(|c| !matches!(c, 'e' | 'E'));
    mantissa.filter(char::is_ascii_digit).collect::<String>().trim_matches('0').to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn problem(arguments: &str, numbers: NumberReader) -> Option<String> {
        ArgumentsProblem::find(arguments, numbers).map(|problem| problem.to_string())
    }

    #[test]
    fn ordinary_arguments_have_no_problem() {
        let arguments = r#"{"a":1250.10,"b":[9007199254740992,1e21,1e-7],"c":{"a":"\ud83d"}}"#;
        assert_eq!(problem(arguments, NumberReader::Doubles), None);
    }

    #[test]
    fn a_key_repeated_under_another_spelling_is_found() {
        let found = problem(r#"{"x":[{"to":1,"t\u006f":2}]}"#, NumberReader::Doubles);
        assert!(found.unwrap().contains("\"to\" appears twice"));
    }

    #[test]
    fn a_long_integer_is_a_problem_only_where_it_is_rounded() {
        let arguments = r#"{"id":12345678901234567891}"#;
        assert_eq!(
            problem(arguments, NumberReader::Doubles).unwrap(),
            "a floating-point reader, such as JavaScript, rounds 12345678901234567891 to 12345678901234567000"
        );
        assert_eq!(problem(arguments, NumberReader::ExactIntegers), None);
        assert!(problem("[-9007199254740993]", NumberReader::Doubles).is_some());
    }

    #[test]
    fn a_long_integer_written_as_a_float_is_rounded_everywhere() {
        for arguments in ["12345678901234567891.0", "1e999"] {
            assert!(problem(arguments, NumberReader::ExactIntegers).is_some(), "{arguments}");
        }
    }
}
