use reqwest::{Method, header};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::installation::{Installation, sdk_state, text};

#[tokio::test]
async fn a_run_goes_from_parked_to_completed() {
    let kessai = Installation::start("");
    let (agent, user) = (&kessai.agent, &kessai.add_user("a@example.com", "reviewer", "default"));
    let run = kessai.park("support", "python/edge/nan_and_lone_surrogate").await;
    let (_, queue) = kessai.api(user, "/reviews?status=pending&q=&limit=&cursor=", None).await;
    assert_eq!(queue["reviews"][0]["run_id"], run["id"]);

    let wait = Some(json!({ "workflow": "support", "wait": 60 }));
    let ((_, leased), ()) = tokio::join!(
        kessai.api(agent, "/leases", wait),
        kessai.approve(user, &queue["reviews"][0])
    );
    let (lease, decision) = (&leased["leases"][0], &leased["leases"][0]["decisions"][0]);
    assert_eq!(lease["state"], sdk_state("python/edge/nan_and_lone_surrogate"));

    let lease = format!("/leases/{}", text(&lease["id"]));
    let call = format!("{lease}/calls/{}", text(&decision["review_id"]));
    let start = json!({ "arguments": decision["arguments"], "nonce": "n" });
    assert_eq!(
        kessai.api(agent, &format!("{call}/start"), Some(start)).await,
        (200, json!({ "action": "run" }))
    );
    assert_eq!(
        kessai.api(agent, &format!("{call}/finish"), Some(json!({ "output": "refunded" }))).await.0,
        200
    );
    let done = json!({ "outcome": "completed", "output": { "answer": 42 } });
    assert_eq!(kessai.api(agent, &format!("{lease}/settle"), Some(done)).await.0, 200);

    let (_, run) = kessai.api(agent, &format!("/runs/{}?wait=30", text(&run["id"])), None).await;
    assert_eq!((text(&run["status"]), &run["output"]), ("completed", &json!({ "answer": 42 })));
    assert_eq!(
        run["reviews"][0]["decision"]["by"],
        json!({ "kind": "person", "name": "a@example.com" })
    );
    assert_eq!(run["reviews"][0]["execution"]["output"], "refunded");
}

#[tokio::test]
async fn the_server_rejects_at_the_deadline_by_itself() {
    let kessai = Installation::start("--deadline 1s");
    kessai.park("support", "typescript/refund").await;
    let (_, leased) = kessai
        .api(&kessai.agent, "/leases", Some(json!({ "workflow": "support", "wait": 60 })))
        .await;
    assert_eq!(leased["leases"][0]["decisions"][0]["verdict"], "reject");
}

#[tokio::test]
async fn half_an_emoji_and_long_integers_come_back_exactly() {
    let kessai = Installation::start("");
    let metadata = r#"{"id":12345678901234567891,"cut":"\ud83d"}"#;
    let body = format!(
        r#"{{"workflow":"w","format":"opaque","state":"cut \ud83d","metadata":{metadata},
            "calls":[{{"tool":"t","arguments":"[\"\ud83d\"]"}}]}}"#
    );
    let post = async |path: &str, body: String| {
        let request = kessai.request(Method::POST, path).bearer_auth(&kessai.agent).body(body);
        request.send().await.unwrap().text().await.unwrap()
    };
    assert!(post("/api/v1/runs", body).await.contains(metadata));
    let user = kessai.add_user("a@example.com", "reviewer", "default");
    kessai.approve(&user, &kessai.api(&user, "/reviews", None).await.1["reviews"][0]).await;
    assert!(
        post("/api/v1/leases", r#"{"workflow":"w"}"#.into())
            .await
            .contains(r#""state":"cut \ud83d""#)
    );
}

#[tokio::test]
async fn bad_requests_get_a_problem_that_names_the_field() {
    let kessai = Installation::start("");
    let decision = format!("POST /reviews/rev_{}/decision", "0".repeat(32));
    let deep = format!(
        r#"{{"workflow":"w","format":"opaque","state":"","calls":[{{"tool":"t","arguments":"","before":{}{}}}]}}"#,
        "[".repeat(50_000),
        "]".repeat(50_000)
    );
    let long = format!(r#"{{"workflow":"w","format":"{}"}}"#, "x".repeat(1_000_000));
    let cases: &[(&str, &[u8], u16, &str)] = &[
        ("POST /runs", b"", 422, "workflow"),
        ("POST /runs", b"[]", 400, "body"),
        ("POST /runs", b"{\"workflow\":\"w\"", 400, "body"),
        ("POST /runs", b"{\"workflow\":\"\xff\"}", 400, "workflow"),
        ("POST /runs", br#"{"workflow":7}"#, 422, "workflow"),
        ("POST /runs", br#"{"workflow":"w","state":{}}"#, 422, "state"),
        (
            "POST /runs",
            br#"{"workflow":"w","calls":[{"guardrails":[{"stage":"x"}]}]}"#,
            422,
            "calls[0].guardrails[0].stage",
        ),
        ("POST /runs", deep.as_bytes(), 422, "calls[0].before"),
        ("POST /runs", long.as_bytes(), 422, "format"),
        (&decision, br#"{"verdict":"approve"}"#, 422, "digest"),
        (&decision, br#"{"verdict":"approve","digest":"","argumnets":"{}"}"#, 422, "argumnets"),
        (&decision, br#"{"verdict":"approve","digest":"","by":"someone else"}"#, 422, "by"),
        ("POST /leases", br#"{"workflow":"w","wait":-1}"#, 422, "wait"),
        ("POST /leases", br#"{"workflow":"w","max":0}"#, 422, "max"),
        ("GET /reviews?status=maybe", b"", 422, "status"),
        ("GET /reviews?limit=-1", b"", 422, "limit"),
        ("GET /reviews?cursor=%00", b"", 422, "cursor"),
        ("GET /runs?ended_after=x", b"", 422, "ended_after"),
        ("GET /runs/%00%ff", b"", 404, ""),
        ("GET /nothing", b"", 404, ""),
        ("DELETE /runs", b"", 405, ""),
    ];
    for (line, body, status, field) in cases {
        let (method, path) = line.split_once(' ').unwrap();
        let request = kessai.request(method.parse().unwrap(), &format!("/api/v1{path}"));
        let response = request.bearer_auth(&kessai.agent).body(body.to_vec()).send().await.unwrap();
        assert_eq!(response.headers()[header::CONTENT_TYPE], "application/problem+json", "{line}");
        let (found, problem) =
            (response.status().as_u16(), response.json::<Value>().await.unwrap());
        assert_eq!(
            (found, problem["field"].as_str().unwrap_or_default()),
            (*status, *field),
            "{line}: {problem}"
        );
        assert!(problem["status"] == *status && text(&problem["detail"]).len() < 1000);
    }
    assert_eq!(kessai.api(&kessai.agent, "/runs", None).await.1["runs"], json!([]));
}

#[tokio::test]
async fn a_body_past_the_limit_is_refused_before_it_is_sent() {
    let kessai = Installation::start("");
    let mut socket =
        tokio::net::TcpStream::connect(kessai.url.trim_start_matches("http://")).await.unwrap();
    let head = format!(
        "POST /api/v1/runs HTTP/1.1\r\nhost: kessai\r\nauthorization: Bearer {}\r\ncontent-length: 200000000\r\n\r\n",
        kessai.agent
    );
    socket.write_all(head.as_bytes()).await.unwrap();
    let mut status_line = [0; 12];
    socket.read_exact(&mut status_line).await.unwrap();
    assert_eq!(&status_line, b"HTTP/1.1 413");
}

#[tokio::test]
async fn the_description_resolves_all_of_its_references() {
    let kessai = Installation::start("");
    let (_, description) = kessai.api("", "/openapi.json", None).await;
    let json = description.to_string();
    let names =
        json.split("#/components/schemas/").skip(1).map(|rest| rest.split('"').next().unwrap());
    for name in names {
        assert!(description["components"]["schemas"].get(name).is_some(), "{name}");
    }
    assert!(description["components"]["schemas"]["Review"]["properties"].get("digest").is_some());
}
