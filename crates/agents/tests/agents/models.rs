//! The two wire formats, against a loopback server.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use kessai_agents::models::{Api, ModelError, OpenAi, OpenAiConfig};
use kessai_agents::{Agent, Event, RunError, Workflow};
use serde_json::{Value, json};

use crate::support::*;

type Requests = Arc<Mutex<Vec<(String, HeaderMap, Value)>>>;

/// A server that gives these answers in turn, and then none.
async fn provider<const N: usize>(api: Api, answers: [Response; N]) -> (OpenAiConfig, Requests) {
    let (answers, requests) = (Arc::new(Mutex::new(VecDeque::from(answers))), Requests::default());
    let seen = requests.clone();
    let url = serve(Router::new().fallback(
        async move |uri: Uri, headers: HeaderMap, Json(body): Json<Value>| {
            seen.lock().unwrap().push((uri.to_string(), headers, body));
            let answer = answers.lock().unwrap().pop_front();
            match answer {
                Some(answer) => answer,
                None => std::future::pending().await,
            }
        },
    ));
    (
        OpenAiConfig { base_url: format!("{}/v1/", url.await), ..OpenAiConfig::new(api, "small") },
        requests,
    )
}

fn events<const N: usize>(events: [Value; N]) -> Response {
    let body: String = events.iter().map(|event| format!("data: {event}\n\n")).collect();
    ([("content-type", "text/event-stream")], body).into_response()
}

fn chunk(delta: Value, finish_reason: Value) -> Value {
    json!({ "object": "chat.completion.chunk", "choices": [{ "index": 0, "delta": delta, "finish_reason": finish_reason }] })
}

fn completed(output: Value) -> Value {
    json!({ "type": "response.completed", "response": { "status": "completed", "output": output } })
}

fn payer(config: OpenAiConfig) -> Workflow {
    let agent = Agent::new("A", OpenAi::new(config).unwrap()).instructions("Be brief.");
    workflow([agent.tool(Ledger::default().pay()).output::<Payment>()])
}

async fn model_error(config: OpenAiConfig) -> ModelError {
    match payer(config).run("go").await {
        Err(RunError::Model(error)) => error,
        other => panic!("expected the model to fail, got {other:?}"),
    }
}

#[tokio::test]
async fn the_responses_api_is_spoken() {
    let call = json!({ "type": "function_call", "id": "fc_1", "call_id": "call_9", "name": "pay", "arguments": "{\"cents\":5}" });
    let message = json!({ "type": "message", "content": [{ "type": "output_text", "text": "{\"cents\":5}" }] });
    let delta = json!({ "type": "response.output_text.delta", "delta": "{\"cents\"" });
    let answers = [
        events([completed(json!([{ "type": "reasoning" }, call]))]),
        events([delta, completed(json!([message]))]),
    ];
    let (config, requests) = provider(Api::Responses, answers).await;
    let settings = json!({ "temperature": 0 }).as_object().unwrap().clone();
    let (streamed, result) = streamed(
        &payer(OpenAiConfig { api_key: Some("key-1\n".into()), settings, ..config }),
        "go",
    )
    .await;
    assert_eq!(result.unwrap().output.unwrap(), json!({ "cents": 5 }));
    assert!(streamed.contains(&Event::Text("{\"cents\"".into())));

    let (path, headers, body) = requests.lock().unwrap().pop().unwrap();
    assert_eq!(
        (&*path, headers["authorization"].to_str().unwrap()),
        ("/v1/responses", "Bearer key-1")
    );
    assert_eq!(
        body["input"],
        json!([
            { "role": "user", "content": "go" },
            { "type": "function_call", "call_id": "call_9", "name": "pay", "arguments": "{\"cents\":5}" },
            { "type": "function_call_output", "call_id": "call_9", "output": "paid 5" },
        ])
    );
    let fields =
        ["model", "instructions", "stream", "store", "temperature"].map(|field| &body[field]);
    assert_eq!(json!(fields), json!(["small", "Be brief.", true, false, 0]));
    assert_eq!(body["tools"][0]["parameters"]["required"], json!(["cents"]));
    assert_eq!(body["text"]["format"]["schema"]["required"], json!(["cents"]));
}

#[tokio::test]
async fn chat_completions_are_spoken() {
    let piece = |index: u8, id: Value, function: Value| {
        chunk(
            json!({ "tool_calls": [{ "index": index, "id": id, "function": function }] }),
            Value::Null,
        )
    };
    let calls = events([
        piece(0, json!("a"), json!({ "name": "pay", "arguments": "{\"cen" })),
        piece(1, json!("b"), json!({ "name": "pay", "arguments": "{\"cents\":2}" })),
        piece(0, Value::Null, json!({ "arguments": "ts\":1}" })),
        chunk(json!({}), json!("tool_calls")),
    ]);
    let answer = events([
        chunk(json!({ "content": "{\"cents\"" }), Value::Null),
        chunk(json!({ "content": ":3}" }), json!("stop")),
    ]);
    let (config, requests) = provider(Api::Chat, [calls, answer]).await;
    assert_eq!(payer(config).run("go").await.unwrap().output.unwrap(), json!({ "cents": 3 }));

    let (path, _, body) = requests.lock().unwrap().pop().unwrap();
    let call = |id, arguments| json!({ "id": id, "type": "function", "function": { "name": "pay", "arguments": arguments } });
    assert_eq!(path, "/v1/chat/completions");
    assert_eq!(
        body["messages"],
        json!([
            { "role": "system", "content": "Be brief." },
            { "role": "user", "content": "go" },
            { "role": "assistant", "content": null, "tool_calls": [call("a", "{\"cents\":1}"), call("b", "{\"cents\":2}")] },
            { "role": "tool", "tool_call_id": "a", "content": "paid 1" },
            { "role": "tool", "tool_call_id": "b", "content": "paid 2" },
        ])
    );
    assert_eq!(body["tools"][0]["function"]["name"], "pay");
    assert_eq!(body["response_format"]["json_schema"]["schema"]["required"], json!(["cents"]));
}

fn error(status: StatusCode, retry_after: &'static str) -> Response {
    (status, [("retry-after", retry_after)], Json(json!({ "error": { "message": "Not now." } })))
        .into_response()
}

#[tokio::test]
async fn a_busy_provider_is_asked_again_after_retry_after() {
    let answer = events([chunk(json!({ "content": "{\"cents\":1}" }), json!("stop"))]);
    let answers = [
        error(StatusCode::TOO_MANY_REQUESTS, "1"),
        error(StatusCode::SERVICE_UNAVAILABLE, "0"),
        answer,
    ];
    let ((config, requests), began) = (provider(Api::Chat, answers).await, Instant::now());
    payer(config).run("go").await.unwrap();
    assert!(began.elapsed() >= Duration::from_secs(1));
    assert_eq!(requests.lock().unwrap().len(), 3);
}

#[tokio::test]
async fn a_reply_that_is_late_or_cut_short_is_an_outage_and_runs_no_tool() {
    let (silent, _) = provider(Api::Chat, []).await;
    let half = chunk(
        json!({ "tool_calls": [{ "index": 0, "function": { "name": "pay", "arguments": "{\"cents\":1}" } }] }),
        Value::Null,
    );
    for config in [
        OpenAiConfig { timeout: Duration::from_millis(20), ..silent },
        provider(Api::Chat, [events([half])]).await.0,
        provider(Api::Responses, [events([json!({ "type": "response.created" })])]).await.0,
        provider(Api::Chat, [error(StatusCode::UNAUTHORIZED, "0")]).await.0,
    ] {
        assert!(matches!(model_error(config).await, ModelError::Unavailable(_)));
    }
}

#[tokio::test]
async fn a_bad_request_or_an_incomplete_reply_is_not_tried_again() {
    let incomplete = json!({ "type": "response.incomplete", "response": { "incomplete_details": { "reason": "max_output_tokens" } } });
    for (api, answer, cause) in [
        (Api::Chat, error(StatusCode::BAD_REQUEST, "0"), "Not now."),
        (Api::Chat, events([chunk(json!({ "content": "{" }), json!("length"))]), "length"),
        (Api::Responses, events([incomplete]), "max_output_tokens"),
    ] {
        let error = model_error(provider(api, [answer]).await.0).await;
        assert!(matches!(&error, ModelError::Refused(text) if text.contains(cause)), "{error}");
    }
}
