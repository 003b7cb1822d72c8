//! JSON as agents really write it.
//!
//! `serde_json::Value` rounds long numbers, drops repeated keys and refuses half an emoji. A
//! reviewer must see all three, so agents' JSON is kept as text ([`Json`]) and read as a [`Node`].

mod clean;
mod node;

use std::borrow::Cow;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

pub(crate) use clean::has_lone_surrogate;
use clean::spell_out_lone_surrogates;
pub use clean::{mask_non_finite, null_non_finite, splice};
pub use node::{MAX_DEPTH, Node, ParseError};

use crate::word::stored_as;

/// Any JSON value, kept as its exact text.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Json(Box<RawValue>);

impl Json {
    pub fn parse(text: impl Into<String>) -> serde_json::Result<Self> {
        RawValue::from_string(text.into()).map(Self)
    }

    pub fn string(text: &str) -> Self {
        Self(serde_json::value::to_raw_value(text).expect("every string has a JSON form"))
    }

    pub fn from_value(value: &serde_json::Value) -> Self {
        Self(serde_json::value::to_raw_value(value).expect("every value has a JSON form"))
    }

    pub fn as_str(&self) -> &str {
        self.0.get()
    }

    pub fn is_null(&self) -> bool {
        self.as_str() == "null"
    }

    /// What a string says, or the JSON text of any other value.
    pub fn to_text(&self) -> Cow<'_, str> {
        text_of(&self.0)
    }
}

/// What a JSON string says, or the JSON text of any other value.
pub fn text_of(value: &RawValue) -> Cow<'_, str> {
    let text = value.get();
    if !text.starts_with('"') {
        return Cow::Borrowed(text);
    }
    if !text.contains('\\') {
        return Cow::Borrowed(&text[1..text.len() - 1]);
    }
    let unescaped = serde_json::from_str(&spell_out_lone_surrogates(text));
    Cow::Owned(unescaped.expect("only a lone surrogate keeps a raw JSON string from decoding"))
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl Eq for Json {}

stored_as!(Json, String, |text| Self::parse(text)?);

#[cfg(feature = "openapi")]
impl utoipa::PartialSchema for Json {
    fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
        use utoipa::openapi::schema::{ObjectBuilder, SchemaType};
        let any = ObjectBuilder::new().schema_type(SchemaType::AnyValue);
        any.description(Some("Any JSON value.")).into()
    }
}

#[cfg(feature = "openapi")]
impl utoipa::ToSchema for Json {}

/// For optional fields in which `null` is a value and not an absence.
pub(crate) fn present<'de, D: Deserializer<'de>>(field: D) -> Result<Option<Json>, D::Error> {
    Json::deserialize(field).map(Some)
}
