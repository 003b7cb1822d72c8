//! Changes within a string: by line, then by word, and by character in Japanese and Chinese.

use super::Differ;

/// Shorter text goes straight to words, where lines would only get in the way.
const LONG_BYTES: usize = 1000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Span {
    Same(String),
    Changed { removed: String, added: String },
}

impl Span {
    pub fn before(&self) -> Option<&str> {
        let (Self::Same(text) | Self::Changed { removed: text, .. }) = self;
        Some(text.as_str()).filter(|text| !text.is_empty())
    }

    pub fn after(&self) -> Option<&str> {
        let (Self::Same(text) | Self::Changed { added: text, .. }) = self;
        Some(text.as_str()).filter(|text| !text.is_empty())
    }
}

impl Differ {
    pub(super) fn texts(&mut self, old: &str, new: &str) -> Vec<Span> {
        let blocks = match old.len().max(new.len()) > LONG_BYTES {
            true => self.spans(old, new, |text| text.split_inclusive('\n').collect()),
            false => vec![Span::Changed { removed: old.into(), added: new.into() }],
        };
        let mut spans = Vec::new();
        for block in blocks {
            match &block {
                Span::Changed { removed, added } if !removed.is_empty() && !added.is_empty() => {
                    self.spans(removed, added, words)
                        .into_iter()
                        .for_each(|span| push(&mut spans, span));
                }
                _ => push(&mut spans, block),
            }
        }
        spans
    }

    fn spans(&mut self, old: &str, new: &str, split: fn(&str) -> Vec<&str>) -> Vec<Span> {
        let (old, new) = (split(old), split(new));
        let stretches = self.align(&old, &new);
        let (mut old, mut new, mut spans) = (old.into_iter(), new.into_iter(), Vec::new());
        for stretch in stretches {
            let (removed, added) = (
                old.by_ref().take(stretch.old).collect(),
                new.by_ref().take(stretch.new).collect(),
            );
            push(
                &mut spans,
                if stretch.is_same { Span::Same(added) } else { Span::Changed { removed, added } },
            );
        }
        spans
    }
}

/// Joins neighbours of one kind. A lone space between two changes makes them one.
fn push(spans: &mut Vec<Span>, span: Span) {
    match (&mut spans[..], span) {
        ([.., Span::Same(text)], Span::Same(more)) => text.push_str(&more),
        ([.., Span::Changed { removed, added }], Span::Changed { removed: old, added: new }) => {
            removed.push_str(&old);
            added.push_str(&new);
        }
        (
            [.., Span::Changed { removed, added }, Span::Same(gap)],
            Span::Changed { removed: old, added: new },
        ) if gap == " " => {
            removed.extend([" ", &old]);
            added.extend([" ", &new]);
            spans.pop();
        }
        (_, span) => spans.push(span),
    }
}

fn words(text: &str) -> Vec<&str> {
    // From here on come the scripts that put no spaces between words.
    const FIRST_CJK: char = '\u{2E80}';
    const JOINER: char = '\u{200D}';
    let is_letter = |c: char| c < FIRST_CJK && c.is_alphanumeric();
    // An emoji stays whole, or its joiner would be reported as a hidden character.
    let clings = |c| matches!(c, JOINER | '\u{20E3}' | '\u{FE00}'..='\u{FE0F}' | '\u{1F3FB}'..='\u{1F3FF}' | '\u{E0100}'..='\u{E01EF}');

    let (mut words, mut start, mut previous) = (Vec::new(), 0, JOINER);
    for (at, character) in text.char_indices() {
        let continues = (is_letter(previous) && is_letter(character))
            || previous == JOINER
            || clings(character);
        if !continues {
            words.push(&text[start..at]);
            start = at;
        }
        previous = character;
    }
    words.extend((start < text.len()).then(|| &text[start..]));
    words
}
