//! Gives pending calls other arguments.
//!
//! A state holds about ten copies of each call, and the SDKs run nothing unless all agree. Each
//! copy is replaced in place, so every other byte stays as it was.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use kessai_model::json::{mask_non_finite, splice, text_of};
use kessai_model::{CallKind, Json};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::calls::CallView;
use crate::layout::{Item, ModelResponse, Raw, RawItem, State, parse};
use crate::read::{CallKey, pending_call};
use crate::{MAX_NESTING, StateError};

/// Applies `(index of the interruption, new arguments)` pairs to a state that `read` accepts.
pub fn edit(state: &str, edits: &[(usize, &str)]) -> Result<String, StateError> {
    let masked = mask_non_finite(state);
    let root: State = parse(&masked)?;
    let mut by_call = HashMap::new();
    for &(index, arguments) in edits {
        let item =
            root.interruptions().get(index).ok_or(StateError::NotEditable("it is not pending"))?;
        if pending_call(item, index)?.kind == CallKind::HostedMcp {
            return Err(StateError::NotEditable("the model's provider runs it"));
        }
        by_call.insert(CallKey::of_pending(item)?, arguments);
    }
    rewrite(state, &by_call, 0)
}

fn rewrite(json: &str, edits: &HashMap<CallKey, &str>, depth: usize) -> Result<String, StateError> {
    if depth > MAX_NESTING {
        return Err(StateError::NestedTooDeeply);
    }
    let masked = mask_non_finite(json);
    let state: State = parse(&masked)?;
    let mut rewriter = Rewriter { masked: &masked, edits, changes: Vec::new(), ids: Vec::new() };
    rewriter.replace_copies(&state)?;
    if let Some(fingerprints) = state.context.get("tool_invocations") {
        rewriter.drop_fingerprints(json, fingerprints)?;
    }
    for child in state.children() {
        let range = rewriter.range_of(child);
        let is_string = child.get().starts_with('"');
        let original = if is_string { text_of(child) } else { json[range.clone()].into() };
        let edited = rewrite(&original, edits, depth + 1)?;
        if edited != original {
            let edited = if is_string { Json::string(&edited).as_str().into() } else { edited };
            rewriter.changes.push((range, edited));
        }
    }
    rewriter.changes.sort_by_key(|(range, _)| range.start);
    Ok(splice(json, rewriter.changes).into_owned())
}

struct Rewriter<'a> {
    masked: &'a str,
    edits: &'a HashMap<CallKey, &'a str>,
    changes: Vec<(Range<usize>, String)>,
    /// The ids of the edited calls that this state's own agent made.
    ids: Vec<String>,
}

impl Rewriter<'_> {
    /// Ids collide between nested runs, so a copy must match in agent and arguments too.
    fn replace_copies(&mut self, state: &State<'_>) -> Result<(), StateError> {
        let own_agent = state.format_and_agent()?.1.name();
        let processed = state.last_processed_response.as_ref();
        let mut items: Vec<Item> = list(state.session_items)?;
        items.extend(list(processed.and_then(|response| response.new_items))?);
        items.extend(list(processed.and_then(|response| response.interruptions))?);
        for item in items.iter().chain(&state.generated_items).chain(state.interruptions()) {
            let agent = item.agent.as_ref().map_or(own_agent.clone(), |agent| agent.name());
            self.replace(&agent, &item.raw_item)?;
        }
        for planned in state.planned_calls() {
            let id = self.replace(&own_agent, &planned.tool_call)?;
            self.ids.extend(id);
        }
        let latest = list::<&RawValue>(state.model_responses)?.pop();
        for response in latest.into_iter().chain(state.last_model_response) {
            for item in &parse::<ModelResponse>(response.get())?.output {
                self.replace(&own_agent, item)?;
            }
        }
        Ok(())
    }

    /// Returns the call's id if it is one of those to edit.
    fn replace(&mut self, agent: &str, item: &RawItem<'_>) -> Result<Option<String>, StateError> {
        let Some((call, key)) = CallView::of(item).zip(CallKey::of(agent, item)?) else {
            return Ok(None);
        };
        let Some(&arguments) = self.edits.get(&key) else { return Ok(None) };

        if call.payload.get().starts_with('"') {
            self.change(call.payload, Json::string(arguments).as_str());
        } else if call.kind == CallKind::Computer {
            let actions: Vec<&RawValue> = parse(arguments)?;
            if actions.is_empty() || (actions.len() > 1 && !call.is_list()) {
                return Err(StateError::NotEditable("it cannot hold that number of actions"));
            }
            if call.is_list() {
                self.change(call.payload, arguments);
            }
            // Beside a batch, `action` repeats its first entry.
            item.action.inspect(|first| self.change(first, actions[0].get()));
        } else {
            self.change(call.payload, parse::<&RawValue>(arguments)?.get());
        }
        Ok(Some(key.id))
    }

    /// Python binds a call to a hash of its arguments, and makes a new one when it is missing.
    fn drop_fingerprints(&mut self, json: &str, fingerprints: &RawValue) -> Result<(), StateError> {
        if self.ids.is_empty() {
            return Ok(());
        }
        let by_id: BTreeMap<String, &RawValue> = parse(fingerprints.get())?;
        let kept = by_id.iter().filter(|(id, _)| !self.ids.contains(id)).map(|(id, entry)| {
            format!("{}:{}", Json::string(id).as_str(), &json[self.range_of(entry)])
        });
        let kept = format!("{{{}}}", kept.collect::<Vec<_>>().join(","));
        self.change(fingerprints, &kept);
        Ok(())
    }

    fn change(&mut self, value: &RawValue, replacement: &str) {
        self.changes.push((self.range_of(value), replacement.to_owned()));
    }

    fn range_of(&self, value: &RawValue) -> Range<usize> {
        let start = value.get().as_ptr().addr() - self.masked.as_ptr().addr();
        start..start + value.get().len()
    }
}

fn list<'a, T: Deserialize<'a>>(raw: Raw<'a>) -> Result<Vec<T>, StateError> {
    raw.map_or(Ok(Vec::new()), |raw| parse(raw.get()))
}
