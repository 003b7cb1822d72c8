//! Retells a state's history. Only what the model saw or said is used.

use std::borrow::Cow;
use std::collections::HashMap;

use kessai_model::json::text_of;
use kessai_model::{Step, StepKind, Transcript};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::calls::{CallView, canonical};
use crate::layout::{Agent, Raw, RawItem, State, parse, text};

pub fn append(transcript: &mut Transcript, state: &State<'_>, agent: &str, depth: usize) {
    let first = transcript.len();
    let mut teller = Teller { transcript, depth, tools_by_call_id: HashMap::new() };
    if let Some(input) = state.original_input {
        match parse::<Vec<RawItem>>(input.get()) {
            Ok(items) => items.iter().for_each(|item| teller.tell(item, None)),
            Err(_) => teller.push(StepKind::User, None, text_of(input).into_owned()),
        }
    }
    let name = |agent: &Option<Agent>| agent.as_ref().map(|agent| agent.name().into_owned());
    if let Some(input) = teller.transcript.get_mut(first).filter(|_| depth > 0) {
        let entered = state.generated_items.iter().find_map(|item| name(&item.agent));
        (input.kind, input.name) = (StepKind::Nested, entered.or(Some(agent.to_owned())));
    }
    for item in &state.generated_items {
        match text(item.kind).as_deref() {
            // Each of these repeats another item.
            Some("tool_approval_item" | "handoff_call_item") => {}
            Some("handoff_output_item") => {
                let to = name(&item.target_agent).unwrap_or_default();
                teller.push(StepKind::Handoff, name(&item.source_agent), to);
            }
            _ => teller.tell(&item.raw_item, name(&item.agent)),
        }
    }
}

struct Teller<'t> {
    transcript: &'t mut Transcript,
    depth: usize,
    tools_by_call_id: HashMap<String, String>,
}

impl Teller<'_> {
    fn tell(&mut self, item: &RawItem<'_>, agent: Option<String>) {
        if let Some(call) = CallView::of(item) {
            let arguments = call.arguments().unwrap_or_else(|_| call.payload.get().to_owned());
            self.tools_by_call_id.insert(call.id.into(), call.name.to_string());
            self.push(StepKind::Call, Some(call.name.into()), arguments);
        } else if let (Some(role), Some(content)) = (text(item.role), item.content) {
            match &*role {
                "assistant" => self.push(StepKind::Agent, agent, content_text(content)),
                "user" => self.push(StepKind::User, None, content_text(content)),
                _ => self.push(StepKind::Instructions, None, content_text(content)),
            }
        } else {
            self.tell_provided(item);
        }
    }

    /// A tool's result, or a call that the provider made itself, which may hold its result too.
    fn tell_provided(&mut self, item: &RawItem<'_>) {
        if let Some(kind) = text(item.kind).filter(|kind| kind.ends_with("_call")) {
            let provider: Option<RawItem> =
                item.provider_data.and_then(|data| parse(data.get()).ok());
            let asked = |item: &RawItem<'_>| item.arguments.or(item.action).map(content_text);
            let asked = asked(item).or(provider.as_ref().and_then(asked)).unwrap_or_default();
            let name = text(provider.and_then(|data| data.name).or(item.name)).unwrap_or(kind);
            self.push(StepKind::Call, Some(name.into()), asked);
        }
        if let Some(output) = item.output {
            let called = text(item.call_id).and_then(|id| self.tools_by_call_id.get(&*id));
            let tool = called.cloned().or_else(|| text(item.name).map(Into::into));
            self.push(StepKind::Result, tool, content_text(output));
        }
    }

    fn push(&mut self, kind: StepKind, name: Option<String>, text: String) {
        self.transcript.push(Step { kind, name, text, depth: self.depth });
    }
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Part<'a> {
    #[serde(rename = "type")]
    kind: Raw<'a>,
    text: Raw<'a>,
    refusal: Raw<'a>,
}

/// Content is a string, one part, or a list of parts.
fn content_text(content: &RawValue) -> String {
    let parts = parse::<Vec<&RawValue>>(content.get()).ok().unwrap_or(vec![content]);
    parts.into_iter().map(part_text).collect::<Vec<_>>().join("\n")
}

fn part_text(raw: &RawValue) -> Cow<'_, str> {
    const MEDIA: [&str; 4] = ["image", "screenshot", "audio", "file"];

    if !raw.get().starts_with('{') {
        return text_of(raw);
    }
    let part: Option<Part> = parse(raw.get()).ok();
    let said = part.as_ref().and_then(|part| text(part.text.or(part.refusal)));
    let kind = part.and_then(|part| text(part.kind)).unwrap_or_default();
    said.unwrap_or_else(|| match MEDIA.iter().find(|medium| kind.contains(**medium)) {
        Some(medium) => format!("[{medium}]").into(),
        None => canonical(raw, "").map_or(raw.get().into(), |json| json.as_str().to_owned().into()),
    })
}
