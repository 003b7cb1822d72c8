//! The schemas of the tools that the SDKs define themselves, and so do not save.

use kessai_model::{CallKind, StateFormat};
use serde_json::{Value, json};

/// What edited arguments must fit for the SDK to resume with them. Any other field would be
/// dropped when the state is loaded, and the call would then no longer match its approval.
pub fn built_in_schema(format: StateFormat, kind: CallKind) -> Value {
    let is_python = format == StateFormat::PythonSdk;
    let text = || json!({ "type": "string", "minLength": 1 });
    let optional = |schema: Value| {
        if is_python { json!({ "anyOf": [schema, { "type": "null" }] }) } else { schema }
    };
    match kind {
        CallKind::Shell => {
            let [time, length] = if is_python {
                ["timeout_ms", "max_output_length"]
            } else {
                ["timeoutMs", "maxOutputLength"]
            };
            let limit = optional(json!({ "type": "integer", "minimum": 0 }));
            closed(json!({ "commands": list(text()) }), json!({ time: limit, length: limit }))
        }
        CallKind::ApplyPatch => {
            let destination = if is_python { "move_to" } else { "moveTo" };
            let change = json!({ "path": text(), "diff": text() });
            by_type([
                ("create_file", change.clone(), json!({})),
                ("update_file", change, json!({ destination: optional(text()) })),
                ("delete_file", json!({ "path": text() }), json!({})),
            ])
        }
        CallKind::Computer => list(computer_action()),
        _ => json!({ "type": "object" }),
    }
}

fn computer_action() -> Value {
    let number = json!({ "type": "number" });
    let point = json!({ "x": number, "y": number });
    let button = json!({ "enum": ["left", "right", "wheel", "back", "forward"] });
    let actions = [
        ("screenshot", json!({})),
        ("wait", json!({})),
        ("click", json!({ "x": number, "y": number, "button": button })),
        ("double_click", point.clone()),
        ("move", point.clone()),
        ("scroll", json!({ "x": number, "y": number, "scroll_x": number, "scroll_y": number })),
        ("type", json!({ "text": { "type": "string" } })),
        ("keypress", json!({ "keys": list(json!({ "type": "string" })) })),
        ("drag", json!({ "path": list(closed(point, json!({}))) })),
    ];
    by_type(actions.map(|(name, fields)| (name, fields, json!({}))))
}

fn list(item: Value) -> Value {
    json!({ "type": "array", "minItems": 1, "items": item })
}

/// An object with these fields and no others.
fn closed(required: Value, optional: Value) -> Value {
    let fields = |object: Value| object.as_object().cloned().unwrap_or_default();
    let mut properties = fields(required);
    let names: Vec<_> = properties.keys().cloned().collect();
    properties.extend(fields(optional));
    json!({ "type": "object", "properties": properties, "required": names, "additionalProperties": false })
}

/// An object whose `type` says which fields it has. Conditions give clearer errors than `oneOf`.
fn by_type<const N: usize>(variants: [(&str, Value, Value); N]) -> Value {
    let names = variants.each_ref().map(|(name, ..)| *name).to_vec();
    let rules = variants.map(|(name, required, mut optional)| {
        optional["type"] = json!({});
        json!({ "if": { "properties": { "type": { "const": name } } }, "then": closed(required, optional) })
    });
    json!({ "type": "object", "required": ["type"], "properties": { "type": { "enum": names } }, "allOf": rules.to_vec() })
}
