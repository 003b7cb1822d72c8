use regex::Regex;

use super::matching::{self, Finder, Matcher, OnMatch};
use crate::{DefinitionError, Guardrail};

/// Looks for regular expressions.
pub fn patterns(
    name: &str,
    patterns: &[&str],
    on_match: OnMatch,
) -> Result<Guardrail, DefinitionError> {
    let matchers = patterns.iter().map(|&pattern| {
        let regex = Regex::new(pattern).map_err(|error| DefinitionError(error.to_string()))?;
        Ok(Matcher { label: pattern.into(), replacement: "[redacted]", find: finder(regex) })
    });
    Ok(matching::guardrail(name, matchers.collect::<Result<_, _>>()?, on_match))
}

pub(super) fn finder(regex: Regex) -> Finder {
    Box::new(move |text| regex.find_iter(text).map(|found| found.range()).collect())
}
