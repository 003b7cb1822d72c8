use std::fmt;

use jiter::{Jiter, JiterError, Peek};

use super::Json;
use super::clean::replace_lone_surrogates;

/// How deep JSON may nest and still be read.
pub const MAX_DEPTH: usize = 128;

/// A JSON value that keeps its digits, its key order and any repeated keys.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Null,
    Bool(bool),
    Number(String),
    /// Half a surrogate pair reads as U+FFFD.
    String(String),
    Array(Vec<Node>),
    Object(Vec<(String, Node)>),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParseError {
    #[error("{0}")]
    Syntax(String),
    #[error("nested more than {MAX_DEPTH} levels deep")]
    TooDeep,
}

impl From<JiterError> for ParseError {
    fn from(error: JiterError) -> Self {
        Self::Syntax(error.error_type.to_string())
    }
}

impl Node {
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        let text = replace_lone_surrogates(text);
        let mut reader = Jiter::new(text.as_bytes());
        let first = reader.peek()?;
        let node = Self::read(&mut reader, first, 0)?;
        reader.finish()?;
        Ok(node)
    }

    fn read(reader: &mut Jiter<'_>, next: Peek, depth: usize) -> Result<Self, ParseError> {
        Ok(match next {
            Peek::Array | Peek::Object if depth == MAX_DEPTH => return Err(ParseError::TooDeep),
            Peek::Null => reader.known_null().map(|()| Self::Null)?,
            Peek::True | Peek::False => Self::Bool(reader.known_bool(next)?),
            Peek::String => Self::String(reader.known_str()?.to_owned()),
            Peek::Array => {
                let mut items = Vec::new();
                let mut next = reader.known_array()?;
                while let Some(item) = next {
                    items.push(Self::read(reader, item, depth + 1)?);
                    next = reader.array_step()?;
                }
                Self::Array(items)
            }
            Peek::Object => {
                let mut fields = Vec::new();
                let mut next = reader.known_object()?.map(str::to_owned);
                while let Some(key) = next {
                    let value = reader.peek()?;
                    fields.push((key, Self::read(reader, value, depth + 1)?));
                    next = reader.next_key()?.map(str::to_owned);
                }
                Self::Object(fields)
            }
            _ => Self::Number(String::from_utf8_lossy(reader.known_number_bytes(next)?).into()),
        })
    }

    /// The same value with its keys in order, so that equal values compare and print alike.
    pub fn sorted(mut self) -> Self {
        self.sort();
        self
    }

    fn sort(&mut self) {
        match self {
            Self::Array(items) => items.iter_mut().for_each(Self::sort),
            Self::Object(fields) => {
                // A stable sort: of repeated keys, the last stays last.
                fields.sort_by(|(left, _), (right, _)| left.cmp(right));
                fields.iter_mut().for_each(|(_, value)| value.sort());
            }
            _ => {}
        }
    }

    /// One spelling for every way of writing a value: compact, with sorted keys.
    pub fn canonical(text: &str) -> Result<Json, ParseError> {
        Ok(Json::parse(Self::parse(text)?.sorted().to_string()).expect("a node prints as JSON"))
    }

    /// This value and all that it contains, in reading order.
    pub fn walk(&self) -> impl Iterator<Item = &Self> {
        let mut stack = vec![self];
        std::iter::from_fn(move || {
            let node = stack.pop()?;
            match node {
                Self::Array(items) => stack.extend(items.iter().rev()),
                Self::Object(fields) => stack.extend(fields.iter().rev().map(|(_, value)| value)),
                _ => {}
            }
            Some(node)
        })
    }
}

/// Prints compact JSON.
impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let comma = |index: usize| if index == 0 { "" } else { "," };
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(value) => write!(f, "{value}"),
            Self::Number(digits) => f.write_str(digits),
            Self::String(text) => f.write_str(Json::string(text).as_str()),
            Self::Array(items) => {
                f.write_str("[")?;
                for (index, item) in items.iter().enumerate() {
                    write!(f, "{}{item}", comma(index))?;
                }
                f.write_str("]")
            }
            Self::Object(fields) => {
                f.write_str("{")?;
                for (index, (key, value)) in fields.iter().enumerate() {
                    write!(f, "{}{}:{value}", comma(index), Json::string(key).as_str())?;
                }
                f.write_str("}")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn digits_order_and_repeated_keys_are_kept() {
        let text = r#"{"b":12345678901234567891,"a":1250.10,"b":[1e-7,null,true,"日本"]}"#;
        assert_eq!(Node::parse(text).unwrap().to_string(), text);
    }

    #[test]
    fn spacing_escapes_and_key_order_have_one_canonical_form() {
        let canonical = Node::canonical("{\r\n \"b\": \"\\u65e5\", \"a\": {\"z\": 1, \"y\": 2}\n}");
        assert_eq!(canonical.unwrap().as_str(), r#"{"a":{"y":2,"z":1},"b":"日"}"#);
    }

    #[test]
    fn nesting_past_the_limit_is_refused() {
        let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
        assert!(Node::parse(&nested(MAX_DEPTH)).is_ok());
        assert_eq!(Node::parse(&nested(100_000)), Err(ParseError::TooDeep));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 5000, ..Default::default() })]

        #[test]
        fn accepts_exactly_what_is_json(text in r#"([\[\]{}:,"\\ 0-9.eE+-]|\\ud83d|\\ude47|"a"|null|NaN|é){0,7}"#) {
            let parsed = Node::parse(&text);
            prop_assert_eq!(parsed.is_ok(), Json::parse(&*text).is_ok());
            if let Ok(node) = parsed {
                prop_assert_eq!(Node::parse(&node.to_string()), Ok(node));
            }
        }
    }
}
