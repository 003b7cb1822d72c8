use std::collections::BTreeMap;

use super::Models;
use super::mistake::{Mistake, Result, refuse_unused};
use super::spec::{FileSpec, GuardrailSpec, Name, Reaction};
use crate::guardrails::{self, Check, OnMatch};
use crate::{Condition, Guardrail, OnTrip};

pub type Guardrails = BTreeMap<Name, Guardrail>;

pub fn build(file: &FileSpec, models: &Models) -> Result<Guardrails> {
    file.guardrails
        .iter()
        .map(|(name, spec)| Ok((name.clone(), guardrail(name, spec, models)?)))
        .collect()
}

pub fn condition(source: &Name) -> Result<Condition> {
    Condition::new(source.get_ref()).map_err(|error| {
        Mistake::at(source, error).hint("conditions are CEL, such as 'args.amount > 100'")
    })
}

fn guardrail(name: &Name, spec: &GuardrailSpec, models: &Models) -> Result<Guardrail> {
    let usual = if spec.mask.is_some() { Reaction::Redact } else { Reaction::Block };
    let reaction = spec.on_trip.as_ref().map_or(usual, |reaction| *reaction.get_ref());
    let finds_text = spec.mask.is_some() || spec.patterns.is_some();
    let unused = [
        ("info", !spec.info.is_empty() && spec.when.is_none()),
        ("criteria", spec.criteria.is_some() && spec.checker.is_none()),
        ("model", spec.model.is_some() && spec.checker.is_none()),
        ("message", spec.message.is_some() && reaction != Reaction::Reject),
        ("on_trip = \"redact\"", reaction == Reaction::Redact && !finds_text),
    ];
    refuse_unused(name, &unused, "in this kind of guardrail")?;

    let on_match = if reaction == Reaction::Redact { OnMatch::Redact } else { OnMatch::Trip };
    let label = name.get_ref();
    let mut guardrail = match (&spec.when, &spec.patterns, &spec.mask, spec.checker) {
        (Some(when), None, None, None) => {
            let info = spec.info.iter().map(|(key, source)| Ok((key.clone(), condition(source)?)));
            guardrails::condition(label, condition(when)?, info.collect::<Result<_>>()?).blocking()
        }
        (None, Some(patterns), None, None) if !patterns.get_ref().is_empty() => {
            let sources: Vec<_> = patterns.get_ref().iter().map(String::as_str).collect();
            guardrails::patterns(label, &sources, on_match).map_err(|error| {
                Mistake::at(patterns, error)
                    .hint("write patterns in single quotes, so that `\\` needs no doubling")
            })?
        }
        (None, None, Some(kinds), None) if !kinds.is_empty() => {
            guardrails::mask(label, kinds, on_match)
        }
        (None, None, None, Some(Check::Topic | Check::Custom)) if spec.criteria.is_none() => {
            return Err(Mistake::at(name, "this checker needs `criteria`")
                .hint("say what is allowed, in plain words"));
        }
        (None, None, None, Some(check)) => {
            let criteria = spec.criteria.as_deref().unwrap_or("none beyond that");
            guardrails::checker(label, models.pick(spec.model.as_ref(), name)?, check, criteria)
        }
        _ => {
            return Err(Mistake::at(name, format!("it is not clear what `{name}` checks"))
                .hint("give exactly one of `when`, `patterns`, `mask` and `checker`"));
        }
    };
    guardrail.is_blocking |= spec.blocking;
    if let Some(timeout) = spec.timeout {
        guardrail = guardrail.timeout(timeout.0);
    }
    let message = spec.message.as_ref().map(|message| message.get_ref().clone());
    Ok(guardrail.on_trip(match reaction {
        Reaction::Block | Reaction::Redact => OnTrip::Block,
        Reaction::Review => OnTrip::Review,
        Reaction::Reject => {
            OnTrip::Reject(message.unwrap_or(format!("The guardrail {name} refused this.")))
        }
    }))
}
