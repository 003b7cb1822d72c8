use std::time::Duration;

use axum::Router;
use axum::http::{HeaderMap, Method, Uri};
use axum::response::Redirect;
use axum::routing::any;
use kessai_agents::models::Reply;
use kessai_agents::tools::{HttpTool, Limits};
use kessai_agents::{DefinitionError, RunError, Tool};
use serde_json::json;

use crate::support::*;

/// Answers with the request's method, target and body, and notes its headers.
async fn echo(ledger: &Ledger) -> String {
    let ledger = ledger.clone();
    serve(Router::new().fallback(
        async move |method: Method, uri: Uri, headers: HeaderMap, body: String| {
            ledger.note(format!("{:?}", headers.get("x-key")));
            format!("{method} {uri} {body}")
        },
    ))
    .await
}

fn try_tool(http: HttpTool) -> Result<Tool, DefinitionError> {
    http.into_tool(
        "tool",
        "",
        json!({ "type": "object", "properties": { "id": {}, "note": {}, "shop": {} } }),
    )
}

fn http(method: &str, url: String) -> HttpTool {
    HttpTool { method: method.into(), url, ..HttpTool::default() }
}

#[tokio::test]
async fn arguments_are_encoded_and_never_spliced() {
    let ledger = Ledger::default();
    let url = format!("{}/a%20b/{{id}}/items?shop=1", echo(&ledger).await);
    let arguments = json!({ "id": "7/x?y#z %2e", "note": ["a&shop=2", "日"] });
    let get = try_tool(HttpTool {
        headers: vec![("x-key".into(), "k".into())],
        ..http("get", url.clone())
    })
    .unwrap();
    assert_eq!(
        call(&get, arguments.clone()).await,
        "GET /a%20b/7%2Fx%3Fy%23z%20%252e/items?shop=1&note=a%26shop%3D2&note=%E6%97%A5 "
    );
    let posted = call(&try_tool(http("POST", url)).unwrap(), arguments).await;
    assert!(posted.ends_with(r#"/items?shop=1 {"note":["a&shop=2","日"]}"#), "{posted}");

    for arguments in [
        json!({ "id": ".." }),
        json!({ "id": "../admin" }),
        json!({ "id": ".\t." }),
        json!({ "id": "" }),
        json!({}),
        json!({ "id": 1, "shop": 2 }),
    ] {
        assert!(call(&get, arguments).await.starts_with("The tool failed"));
    }
    assert_eq!(ledger.entries(), [r#"Some("k")"#, "None"]);
}

#[test]
fn a_url_that_would_splice_is_refused() {
    for url in [
        "http://{id}.example.com/",
        "http://example.com/a-{id}",
        "http://example.com/?q={id}",
        "http://example.com/{idd}",
        "http://example.com/{idd}.json",
        "file:///etc/hosts",
    ] {
        assert!(try_tool(http("GET", url.into())).is_err(), "{url}");
    }
}

#[tokio::test]
async fn redirects_cannot_leave_the_allow_list() {
    let ledger = Ledger::default();
    let elsewhere = echo(&ledger).await;
    let target = elsewhere.clone();
    let routes = Router::new().route("/away", any(async move || Redirect::temporary(&target)));
    let url = serve(
        routes
            .route("/near", any(async || Redirect::to("/here")))
            .route("/here", any(async || "here")),
    )
    .await;

    assert_eq!(
        call(&try_tool(http("GET", format!("{url}/near"))).unwrap(), json!({})).await,
        "here"
    );
    let away = http("GET", format!("{url}/away"));
    assert!(call(&try_tool(away.clone()).unwrap(), json!({})).await.contains("not allowed"));
    assert!(ledger.entries().is_empty());
    let allow_hosts = vec![elsewhere.trim_start_matches("http://").into()];
    let allowed = HttpTool { allow_hosts, headers: vec![("x-key".into(), "k".into())], ..away };
    assert_eq!(call(&try_tool(allowed.clone()).unwrap(), json!({})).await, "GET / ");
    let post = HttpTool { method: "POST".into(), ..allowed };
    assert!(call(&try_tool(post).unwrap(), json!({})).await.contains("not allowed"));
    // One request came, and without the other origin's key.
    assert_eq!(ledger.entries(), ["None"]);
}

#[tokio::test]
async fn only_a_get_runs_without_approval() {
    let url = echo(&Ledger::default()).await;
    for (method, interruptions) in
        [("GET", 0), ("POST", 1), ("PUT", 1), ("PATCH", 1), ("DELETE", 1)]
    {
        let caller = agent("A", [Reply::call("tool", "{}")])
            .tool(try_tool(http(method, url.clone())).unwrap());
        assert_eq!(
            workflow([caller]).run("go").await.unwrap().interruptions.len(),
            interruptions,
            "{method}"
        );
    }
}

#[tokio::test]
async fn a_long_answer_is_cut_and_says_so() {
    let limits = Limits { max_output_bytes: 12, ..Limits::default() };
    let tool =
        try_tool(HttpTool { limits, ..http("GET", echo(&Ledger::default()).await) }).unwrap();
    assert_eq!(
        call(&tool, json!({ "id": "half-a-secret" })).await,
        "GET /?\n[cut off at 12 bytes]"
    );
}

#[tokio::test]
async fn an_approved_request_with_no_answer_has_an_unknown_outcome() {
    let url = serve(Router::new().fallback(std::future::pending::<()>)).await;
    let limits = Limits { timeout: Duration::from_millis(300), ..Limits::default() };
    let workflow = workflow([agent("A", [Reply::call("tool", "{}")])
        .tool(try_tool(HttpTool { limits, ..http("POST", url) }).unwrap())]);
    let paused = workflow.run("go").await.unwrap();
    assert!(matches!(workflow.run(approved(&paused)).await, Err(RunError::OutcomeUnknown { .. })));
}
