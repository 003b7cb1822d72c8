use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use super::matching::{self, Finder, Matcher, OnMatch};
use super::patterns::finder;
use crate::Guardrail;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sensitive {
    /// Private keys, JWTs, bearer tokens, and API keys with a well-known prefix.
    Keys,
    Cards,
    Emails,
    /// International numbers, and Japanese and North American ones as they are usually written.
    Phones,
}

impl Sensitive {
    pub const ALL: [Self; 4] = [Self::Keys, Self::Cards, Self::Emails, Self::Phones];
}

// Word boundaries are ASCII ones, because Japanese puts no space before a number.
const KEYS: &str = r"(?x)
      -----BEGIN[A-Z\ ]*PRIVATE\ KEY-----(?s:.*?)(?:-----END[A-Z\ ]*PRIVATE\ KEY-----|\z)
    | (?-u:\b)(?:
          (?:sk|rk)[-_][A-Za-z0-9_-]{20,}
        | (?:gh[pousr]_|github_pat_|glpat-|npm_|hf_|xox[abeprs]-|whsec_|kessai_)[A-Za-z0-9_-]{20,}
        | (?:AKIA|ASIA)[A-Z0-9]{16}
        | AIza[A-Za-z0-9_-]{35}
        | eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*
        | (?i:bearer)\ [A-Za-z0-9._~+/=-]{20,}
    )";
const EMAILS: &str = r"[A-Za-z0-9._%+'-]+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,}";
const PHONES: &str = r"(?x)
      \+[1-9](?:[\ .()-]{0,2}[0-9]){7,14}
    | (?:\([0-9]{3}\)\ ?|(?-u:\b)[0-9]{3}[\ .-])[0-9]{3}[\ .-][0-9]{4}(?-u:\b)
    | (?:\(0[0-9]{1,4}\)\ ?|(?-u:\b)0[0-9]{1,4}[\ (-])[0-9]{2,4}[\ )-][0-9]{3,4}(?-u:\b)
    | (?-u:\b)0[1-9][0-9]{8,9}(?-u:\b)";

/// Looks for secrets and personal data by their shape.
pub fn mask(name: &str, kinds: &[Sensitive], on_match: OnMatch) -> Guardrail {
    let by = |pattern| finder(Regex::new(pattern).expect("the built-in patterns are valid"));
    let matchers = kinds.iter().map(|kind| {
        let (label, replacement, find): (_, _, Finder) = match kind {
            Sensitive::Keys => ("keys", "[key]", by(KEYS)),
            Sensitive::Cards => ("cards", "[card number]", Box::new(card_numbers)),
            Sensitive::Emails => ("emails", "[e-mail address]", by(EMAILS)),
            Sensitive::Phones => ("phones", "[phone number]", by(PHONES)),
        };
        Matcher { label: label.into(), replacement, find }
    });
    matching::guardrail(name, matchers.collect(), on_match)
}

/// Tries each run of neighbouring digit groups, since a date or an amount often adjoins a card.
fn card_numbers(text: &str) -> Vec<Range<usize>> {
    static DIGITS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("[0-9]+").expect("a valid pattern"));

    let groups: Vec<_> = DIGITS.find_iter(text).collect();
    let mut found = Vec::new();
    for (index, first) in groups.iter().enumerate() {
        let (mut digits, mut end) = (String::new(), first.start());
        for group in &groups[index..] {
            if !matches!(&text[end..group.start()], "" | " " | "-")
                || digits.len() + group.len() > 19
            {
                break;
            }
            digits.push_str(group.as_str());
            end = group.end();
            if digits.len() >= 13
                && digits.starts_with(['2', '3', '4', '5', '6'])
                && passes_luhn(&digits)
            {
                found.push(first.start()..end);
            }
        }
    }
    found
}

fn passes_luhn(digits: &str) -> bool {
    let values = digits.bytes().rev().map(|digit| u32::from(digit - b'0')).enumerate();
    let sum: u32 = values
        .map(|(place, value)| value << (place % 2))
        .map(|value| value / 10 + value % 10)
        .sum();
    sum.is_multiple_of(10)
}
