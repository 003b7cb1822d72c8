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
    /// Private keys, JWTs, credentials in headers and URLs, and API keys with a well-known prefix.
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
        | [a-z][a-z0-9+]{1,15}://[^\s:/@]+:[^\s/@]+@
    )
    | (?i:authorization):\ (?i:basic)\ [A-Za-z0-9+/]+={0,2}";
const EMAILS: &str = r"[\p{Latin}0-9._%+'-]+@[\p{Latin}0-9-]+(?:\.[\p{Latin}0-9-]+)*\.[A-Za-z]{2,}";
const PHONES: &str = r"(?x)
      \+[1-9](?:[\ ()-]{0,2}[0-9]){7,14}
    | \+[1-9][0-9]{0,2}(?:\.[0-9]{1,4}){3,5}
    | (?:\([2-9][0-9]{2}\)\ ?|(?-u:\b)[2-9][0-9]{2}[\ .-])[2-9][0-9]{2}[\ .-]?[0-9]{4}(?-u:\b)";
const JAPANESE_PHONES: &str = r"(?:\(0[1-9][0-9]{0,3}\) ?|(?-u:\b)0[1-9][0-9]{0,3}[ .(-]?)[0-9]{1,4}[ .)-]?[0-9]{3,4}(?-u:\b)";

/// Looks for secrets and personal data by their shape.
pub fn mask(name: &str, kinds: &[Sensitive], on_match: OnMatch) -> Guardrail {
    let by = |pattern| finder(Regex::new(pattern).expect("the built-in patterns are valid"));
    let matchers = kinds.iter().map(|kind| {
        let (label, replacement, find): (_, _, Finder) = match kind {
            Sensitive::Keys => ("keys", "[key]", by(KEYS)),
            Sensitive::Cards => ("cards", "[card number]", Box::new(card_numbers)),
            Sensitive::Emails => ("emails", "[e-mail address]", by(EMAILS)),
            Sensitive::Phones => {
                ("phones", "[phone number]", phone_numbers(by(PHONES), by(JAPANESE_PHONES)))
            }
        };
        Matcher { label: label.into(), replacement, find }
    });
    matching::guardrail(name, matchers.collect(), on_match)
}

/// A Japanese number has ten or eleven digits, and is not the tail of a date.
fn phone_numbers(others: Finder, japanese: Finder) -> Finder {
    Box::new(move |text| {
        let is_whole = |found: &Range<usize>| {
            let digits = text[found.clone()].bytes().filter(u8::is_ascii_digit).count();
            let follows_number =
                matches!(text.as_bytes()[..found.start], [.., b'0'..=b'9', b'-' | b'/' | b'.']);
            (10..=11).contains(&digits) && !follows_number
        };
        japanese(text).into_iter().filter(is_whole).chain(others(text)).collect()
    })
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
            let gap = &text[end..group.start()];
            let adjoins = gap.len() <= 3 && gap.bytes().all(|byte| b" .-".contains(&byte));
            // No card is written with a group as short as a month or a day.
            if !adjoins || group.len() < 3 || digits.len() + group.len() > 19 {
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
