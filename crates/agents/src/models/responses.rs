//! The wire format of the Responses API.

use async_openai::types::stream::StreamResponse;
use futures::StreamExt;
use serde_json::{Map, Value, json};

use super::openai::cut_short;
use super::{ModelError, ModelRequest, OnText, Reply};
use crate::{Item, ToolCall};

pub fn fill(body: &mut Map<String, Value>, request: ModelRequest<'_>) {
    let mut input = Vec::new();
    for item in request.history {
        match item {
            Item::User(text) => input.push(json!({ "role": "user", "content": text })),
            Item::Assistant { text, calls } => {
                input.extend(
                    (!text.is_empty()).then(|| json!({ "role": "assistant", "content": text })),
                );
                input.extend(calls.iter().map(|ToolCall { id, name, arguments }| {
                    json!({ "type": "function_call", "call_id": id, "name": name, "arguments": arguments })
                }));
            }
            Item::Result { call_id, text, .. } => {
                input.push(
                    json!({ "type": "function_call_output", "call_id": call_id, "output": text }),
                );
            }
        }
    }
    let tools = request.tools.iter().map(|tool| {
        // Strict mode refuses optional fields. The runtime checks the arguments itself.
        json!({ "type": "function", "name": tool.name, "description": tool.description, "parameters": tool.parameters, "strict": false })
    });
    body.insert("input".into(), input.into());
    body.insert("tools".into(), tools.collect());
    body.insert("instructions".into(), request.instructions.into());
    // The whole history is sent each time, so the provider need keep nothing.
    body.entry("store").or_insert(false.into());
    if let Some(schema) = request.output_schema {
        let format = json!({ "type": "json_schema", "name": "final_output", "schema": schema, "strict": false });
        let mut text = body.get("text").and_then(Value::as_object).cloned().unwrap_or_default();
        text.insert("format".into(), format);
        body.insert("text".into(), text.into());
    }
}

pub async fn read(
    mut events: StreamResponse<Value>,
    on_text: OnText<'_>,
) -> Result<Reply, ModelError> {
    while let Some(event) = events.next().await.transpose()? {
        let response = &event["response"];
        match text(&event["type"]) {
            "response.output_text.delta" => on_text(text(&event["delta"])),
            "response.completed" => return reply(response),
            "response.incomplete" => {
                let reason = text(&response["incomplete_details"]["reason"]);
                return Err(ModelError::Refused(format!("the reply is incomplete ({reason})")));
            }
            "response.failed" => {
                return Err(ModelError::Unavailable(text(&response["error"]["message"]).into()));
            }
            "error" => return Err(ModelError::Unavailable(text(&event["message"]).into())),
            _ => {}
        }
    }
    Err(cut_short())
}

fn reply(response: &Value) -> Result<Reply, ModelError> {
    let mut reply = Reply::default();
    for item in response["output"].as_array().ok_or_else(cut_short)? {
        match text(&item["type"]) {
            "function_call" => reply.calls.push(ToolCall {
                id: text(&item["call_id"]).into(),
                name: text(&item["name"]).into(),
                arguments: text(&item["arguments"]).into(),
            }),
            "message" => {
                for part in item["content"].as_array().into_iter().flatten() {
                    if part["type"] == "refusal" {
                        return Err(ModelError::Refused("it declined to answer".into()));
                    }
                    reply.text.push_str(text(&part["text"]));
                }
            }
            _ => {}
        }
    }
    Ok(reply)
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
