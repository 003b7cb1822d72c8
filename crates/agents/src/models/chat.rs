//! The wire format of Chat Completions.

use std::collections::BTreeMap;

use async_openai::types::stream::StreamResponse;
use futures::StreamExt;
use serde_json::{Map, Value, json};

use super::openai::cut_short;
use super::responses::text;
use super::{ModelError, ModelRequest, OnText, Reply};
use crate::{Item, ToolCall};

pub fn fill(body: &mut Map<String, Value>, request: ModelRequest<'_>) {
    let system = (!request.instructions.is_empty())
        .then(|| json!({ "role": "system", "content": request.instructions }));
    body.insert(
        "messages".into(),
        system.into_iter().chain(request.history.iter().map(message)).collect(),
    );
    // An empty list of tools is an error in this API.
    if !request.tools.is_empty() {
        let tools = request.tools.iter().map(|tool| {
            let function = json!({ "name": tool.name, "description": tool.description, "parameters": tool.parameters });
            json!({ "type": "function", "function": function })
        });
        body.insert("tools".into(), tools.collect());
    }
    if let Some(schema) = request.output_schema {
        let format = json!({ "name": "final_output", "schema": schema, "strict": false });
        body.insert(
            "response_format".into(),
            json!({ "type": "json_schema", "json_schema": format }),
        );
    }
}

fn message(item: &Item) -> Value {
    match item {
        Item::User(text) => json!({ "role": "user", "content": text }),
        Item::Result { call_id, text, .. } => {
            json!({ "role": "tool", "tool_call_id": call_id, "content": text })
        }
        Item::Assistant { text, calls } if calls.is_empty() => {
            json!({ "role": "assistant", "content": text })
        }
        Item::Assistant { text, calls } => {
            let calls = calls.iter().map(|ToolCall { id, name, arguments }| {
                json!({ "id": id, "type": "function", "function": { "name": name, "arguments": arguments } })
            });
            let content = Some(text).filter(|text| !text.is_empty());
            json!({ "role": "assistant", "content": content, "tool_calls": calls.collect::<Value>() })
        }
    }
}

pub async fn read(
    mut chunks: StreamResponse<Value>,
    on_text: OnText<'_>,
) -> Result<Reply, ModelError> {
    let (mut said, mut calls) = (String::new(), BTreeMap::<u64, ToolCall>::new());
    while let Some(chunk) = chunks.next().await.transpose()? {
        if chunk["error"].is_object() {
            return Err(ModelError::Unavailable(text(&chunk["error"]["message"]).into()));
        }
        let (choice, delta) = (&chunk["choices"][0], &chunk["choices"][0]["delta"]);
        if !text(&delta["refusal"]).is_empty() {
            return Err(ModelError::Refused("it declined to answer".into()));
        }
        if let Some(content) = delta["content"].as_str().filter(|content| !content.is_empty()) {
            on_text(content);
            said.push_str(content);
        }
        for piece in delta["tool_calls"].as_array().into_iter().flatten() {
            let call =
                calls.entry(piece["index"].as_u64().unwrap_or(calls.len() as u64)).or_default();
            if call.id.is_empty() {
                call.id = text(&piece["id"]).into();
            }
            call.name.push_str(text(&piece["function"]["name"]));
            call.arguments.push_str(text(&piece["function"]["arguments"]));
        }
        match text(&choice["finish_reason"]) {
            "" => {}
            reason @ ("length" | "content_filter") => {
                return Err(ModelError::Refused(format!("the reply is incomplete ({reason})")));
            }
            _ => return Ok(Reply { text: said, calls: calls.into_values().collect() }),
        }
    }
    Err(cut_short())
}
