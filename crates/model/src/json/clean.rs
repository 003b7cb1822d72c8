//! Copies of JSON text without the things that the SDKs write and Rust's parsers refuse.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr, memchr2, memchr3, memmem};

/// Turns each escape of half a surrogate pair into the six characters that spell it.
///
/// In a string that itself holds JSON, such as a call's arguments, this keeps the meaning.
pub(super) fn spell_out_lone_surrogates(json: &str) -> Cow<'_, str> {
    splice(json, lone_surrogates(json).into_iter().map(|escape| (escape.start..escape.start, "\\")))
}

pub(crate) fn has_lone_surrogate(json: &str) -> bool {
    !lone_surrogates(json).is_empty()
}

pub(super) fn replace_lone_surrogates(json: &str) -> Cow<'_, str> {
    splice(json, lone_surrogates(json).into_iter().map(|escape| (escape, "\\ufffd")))
}

/// Turns Python's bare `NaN`, `Infinity` and `-Infinity` into `null`.
pub fn null_non_finite(json: &str) -> Cow<'_, str> {
    splice(json, non_finite_numbers(json.as_bytes()).into_iter().map(|number| (number, "null")))
}

/// Covers the same words with numbers of equal length, so that offsets fit the original.
pub fn mask_non_finite(json: &str) -> Cow<'_, str> {
    let masks = non_finite_numbers(json.as_bytes()).into_iter();
    splice(json, masks.map(|number| (number.clone(), &"111111111"[..number.len()])))
}

/// Replaces ranges, which must be in order and must not overlap.
pub fn splice<S: AsRef<str>>(
    text: &str,
    edits: impl IntoIterator<Item = (Range<usize>, S)>,
) -> Cow<'_, str> {
    let mut edited = String::new();
    let mut copied = 0;
    for (range, replacement) in edits {
        edited.push_str(&text[copied..range.start]);
        edited.push_str(replacement.as_ref());
        copied = range.end;
    }
    if edited.is_empty() && copied == 0 {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(edited + &text[copied..])
    }
}

fn lone_surrogates(json: &str) -> Vec<Range<usize>> {
    let bytes = json.as_bytes();
    let mut found = Vec::new();
    if !contains_any(bytes, ["\\ud", "\\uD"]) {
        return found;
    }
    let code_unit = |at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix("\\u")?;
        u16::from_str_radix(digits, 16).ok()
    };
    let mut at = 0;
    while let Some(offset) = bytes.get(at..).and_then(|rest| memchr(b'\\', rest)) {
        at += offset;
        at += match code_unit(at) {
            Some(0xD800..=0xDBFF) if matches!(code_unit(at + 6), Some(0xDC00..=0xDFFF)) => 12,
            Some(0xD800..=0xDFFF) => {
                found.push(at..at + 6);
                6
            }
            _ => 2,
        };
    }
    found
}

fn non_finite_numbers(json: &[u8]) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    if !contains_any(json, ["NaN", "Infinity"]) {
        return found;
    }
    let mut at = 0;
    while let Some(offset) = json.get(at..).and_then(|rest| memchr3(b'"', b'N', b'I', rest)) {
        at += offset;
        if json[at] == b'"' {
            at = end_of_string(json, at + 1);
        } else if json[at..].starts_with(b"NaN") {
            found.push(at..at + 3);
            at += 3;
        } else if json[at..].starts_with(b"Infinity") {
            found.push(at - usize::from(json[..at].ends_with(b"-"))..at + 8);
            at += 8;
        } else {
            at += 1;
        }
    }
    found
}

fn end_of_string(json: &[u8], mut at: usize) -> usize {
    while let Some(offset) = json.get(at..).and_then(|rest| memchr2(b'"', b'\\', rest)) {
        at += offset + 1;
        if json[at - 1] == b'"' {
            return at;
        }
        at += 1;
    }
    json.len()
}

fn contains_any(bytes: &[u8], needles: [&str; 2]) -> bool {
    needles.iter().any(|needle| memmem::find(bytes, needle.as_bytes()).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_unpaired_surrogates_are_spelled_out() {
        let json = r#""\ud83d\ude47 \ud83d \\ud83d \ude47\ud83d""#;
        let text: String = serde_json::from_str(&spell_out_lone_surrogates(json)).unwrap();
        assert_eq!(text, r"🙇 \ud83d \ud83d \ude47\ud83d");
    }

    #[test]
    fn non_finite_numbers_become_null_outside_strings_only() {
        let json = r#"{"NaN \" NaN\\": [NaN, -Infinity, Infinity, "Infinity"]}"#;
        assert_eq!(null_non_finite(json), r#"{"NaN \" NaN\\": [null, null, null, "Infinity"]}"#);
    }

    #[test]
    fn text_that_is_cut_short_is_left_as_it_is() {
        for json in [r#"["NaN\"#, r#""\ud8"#, r#""\ud8日本""#, "\\", "Na"] {
            assert_eq!(null_non_finite(json), json);
            assert_eq!(spell_out_lone_surrogates(json), json);
        }
    }
}
