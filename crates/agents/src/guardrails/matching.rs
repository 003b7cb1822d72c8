//! Finds things in text the way a reader would see them, however they were typed or escaped.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use kessai_model::json::{Node, splice};
use kessai_model::reveal::has_hidden;
use serde_json::json;

use crate::{Finding, Guardrail};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnMatch {
    Trip,
    /// Replaces each match. In a call's arguments, which are never changed unseen, it trips.
    Redact,
}

/// Something to look for.
pub struct Matcher {
    /// How `outputInfo` names it. The matched text itself is never put there.
    pub label: String,
    pub replacement: &'static str,
    pub find: Finder,
}

pub type Finder = Box<dyn Fn(&str) -> Vec<Range<usize>> + Send + Sync>;

pub fn guardrail(name: &str, matchers: Vec<Matcher>, on_match: OnMatch) -> Guardrail {
    let matchers = Arc::new(matchers);
    let mut guardrail = Guardrail::new(name, move |subject| {
        let matchers = matchers.clone();
        async move {
            let search = move || {
                let mut search = Search { matchers: &matchers, counts: BTreeMap::new() };
                let redacted = search.document(&subject.text);
                let finding = match on_match {
                    _ if search.counts.is_empty() => Finding::allow(),
                    OnMatch::Trip => Finding::trip(),
                    OnMatch::Redact => Finding::replace(redacted),
                };
                finding.info(json!({ "found": search.counts }))
            };
            Ok(tokio::task::spawn_blocking(search).await?)
        }
    });
    guardrail.redacts = on_match == OnMatch::Redact;
    // It takes no time, and what it finds should not reach the model at all.
    guardrail.blocking()
}

struct Search<'a> {
    matchers: &'a [Matcher],
    counts: BTreeMap<&'a str, usize>,
}

impl Search<'_> {
    /// JSON is searched value by value, so that escapes hide nothing and redaction keeps it JSON.
    fn document(&mut self, text: &str) -> String {
        let Ok(mut root @ (Node::Object(_) | Node::Array(_))) = Node::parse(text) else {
            return self.text(text);
        };
        self.node(&mut root);
        // Then as a whole, for a pattern that spans a key and its value.
        self.text(&root.to_string())
    }

    fn node(&mut self, node: &mut Node) {
        match node {
            Node::String(text) => *text = self.text(text),
            Node::Number(digits) => {
                let redacted = self.text(digits);
                if redacted != *digits {
                    *node = Node::String(redacted);
                }
            }
            Node::Array(items) => items.iter_mut().for_each(|item| self.node(item)),
            Node::Object(fields) => fields.iter_mut().for_each(|(_, value)| self.node(value)),
            Node::Null | Node::Bool(_) => {}
        }
    }

    fn text(&mut self, text: &str) -> String {
        let plain = Plain::of(text);
        let mut found = Vec::new();
        for matcher in self.matchers {
            let in_plain = plain.iter().flat_map(|plain| {
                (matcher.find)(&plain.text).into_iter().map(|range| plain.original(range))
            });
            found.extend(in_plain.chain((matcher.find)(text)).map(|range| (range, matcher)));
        }
        found.sort_by_key(|(range, _)| (range.start, std::cmp::Reverse(range.end)));

        let mut edits: Vec<(Range<usize>, &str)> = Vec::new();
        for (range, matcher) in found {
            match edits.last_mut() {
                Some((last, _)) if range.start < last.end => last.end = last.end.max(range.end),
                _ => {
                    *self.counts.entry(&matcher.label).or_default() += 1;
                    edits.push((range, matcher.replacement));
                }
            }
        }
        splice(text, edits).into_owned()
    }
}

/// Text with escapes decoded, full-width forms and dashes as ASCII, and no invisible characters.
struct Plain {
    text: String,
    /// For each of its bytes, and for its end, the place in the original.
    origins: Vec<usize>,
}

impl Plain {
    /// `None` if there is nothing to simplify.
    fn of(original: &str) -> Option<Self> {
        if original.is_ascii() && !original.contains('\\') {
            return None;
        }
        let (mut text, mut origins) = (String::new(), Vec::new());
        let mut previous = ' ';
        for (at, character) in unescaped(original) {
            previous = match character {
                '！'..='～' => char::from_u32(character as u32 - 0xFEE0).unwrap_or(character),
                '‐'..='―' | '−' => '-',
                // The long-vowel mark is often typed for a dash in numbers.
                'ー' | 'ｰ' if previous.is_ascii_digit() => '-',
                _ if character.is_ascii() => character,
                _ if character.is_whitespace() => ' ',
                _ if has_hidden(character.encode_utf8(&mut [0; 4])) => continue,
                _ => character,
            };
            text.push(previous);
            origins.resize(text.len(), at);
        }
        origins.push(original.len());
        (text != original).then_some(Self { text, origins })
    }

    fn original(&self, range: Range<usize>) -> Range<usize> {
        self.origins[range.start]..self.origins[range.end]
    }
}

/// The characters of text that may hold JSON, or JSON within JSON, each with its place.
fn unescaped(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let (at, rest) = (next, &text[next..]);
        let escape = rest.trim_start_matches('\\');
        let code = || char::from_u32(u32::from_str_radix(escape.get(1..5)?, 16).ok()?);
        let (character, length) = match (rest.len() > escape.len(), escape.chars().next()) {
            (false, first) => (first?, first?.len_utf8()),
            (true, Some('n' | 'r')) => ('\n', 1),
            (true, Some('t')) => ('\t', 1),
            (true, Some(quoted @ ('"' | '/'))) => (quoted, 1),
            (true, Some('u')) => code().map_or(('\\', 0), |character| (character, 5)),
            (true, _) => ('\\', 0),
        };
        next = text.len() - escape.len() + length;
        Some((at, character))
    })
}
