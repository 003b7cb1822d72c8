//! What the server promises a browser. `end2end/` has the tests that need a real one.

use reqwest::{Method, header};

use crate::installation::{Installation, PASSWORD, cookie, text};

const EMAIL: &str = "a@example.com";

fn with_a_reviewer(options: &str) -> (Installation, String) {
    let kessai = Installation::start(options);
    let token = kessai.add_user(EMAIL, "reviewer", "default");
    (kessai, token)
}

#[tokio::test]
async fn signing_in_again_retires_the_old_session() {
    let (kessai, _) = with_a_reviewer("");
    let old = kessai.sign_in(EMAIL).await;
    let response =
        kessai.sign_in_request(EMAIL, PASSWORD).header(header::COOKIE, &old).send().await.unwrap();
    let attributes = response.headers()[header::SET_COOKIE].to_str().unwrap();
    assert!(
        attributes.contains("HttpOnly")
            && attributes.contains("SameSite=Lax")
            && !attributes.contains("Secure")
    );
    assert_eq!(kessai.page(&old, "/").await.status(), 303);
    assert_eq!(kessai.page(&cookie(&response), "/").await.status(), 200);

    kessai.kessai(&format!("user sign-out {EMAIL}"));
    assert_eq!(kessai.page(&cookie(&response), "/").await.status(), 303);
}

#[tokio::test]
async fn behind_https_the_cookie_is_secure() {
    let (kessai, _) = with_a_reviewer("--public-url https://kessai.example.com");
    let response = kessai.sign_in_request(EMAIL, PASSWORD).send().await.unwrap();
    let attributes = response.headers()[header::SET_COOKIE].to_str().unwrap();
    assert!(attributes.starts_with("__Host-") && attributes.contains("Secure"));
}

#[tokio::test]
async fn a_wrong_password_and_an_unknown_account_get_the_same_answer() {
    let (kessai, _) = with_a_reviewer("");
    let mut answers = Vec::new();
    for email in [EMAIL, "nobody@example.com", "not an address"] {
        let response = kessai.sign_in_request(email, "wrong").send().await.unwrap();
        answers.push((response.status(), response.headers().len(), response.text().await.unwrap()));
    }
    assert_eq!(answers[0].0, 401);
    assert!(answers.iter().all(|answer| *answer == answers[0]));
}

#[tokio::test]
async fn signing_in_leads_only_to_this_site() {
    let (kessai, _) = with_a_reviewer("");
    for (next, expected) in [
        ("/runs?status=stuck", "/runs?status=stuck"),
        ("//example.com", "/"),
        ("/\\example.com", "/"),
        ("/\t/example.com", "/"),
        ("https://example.com", "/"),
        ("/\r\nset-cookie: a=b", "/"),
    ] {
        let form = [("email", EMAIL), ("password", PASSWORD), ("next", next)];
        let request =
            kessai.request(Method::POST, "/ui/sign_in").header(header::ACCEPT, "text/html");
        let response = request.form(&form).send().await.unwrap();
        let locations: Vec<_> = response.headers().get_all(header::LOCATION).iter().collect();
        assert_eq!(locations, [expected], "{next:?}");
    }
}

#[tokio::test]
async fn another_site_cannot_decide() {
    let (kessai, token) = with_a_reviewer("");
    let (session, run) =
        (kessai.sign_in(EMAIL).await, kessai.park("support", "typescript/refund").await);
    let (id, digest) = (text(&run["reviews"][0]["id"]), text(&run["reviews"][0]["digest"]));
    let form = format!("id={id}&digest={digest}&verdict=approve");
    let post = || {
        kessai
            .request(Method::POST, "/ui/decide")
            .header(header::COOKIE, &session)
            .body(form.clone())
    };
    for (name, value) in
        [("sec-fetch-site", "cross-site"), ("sec-fetch-site", "same-site"), ("origin", "null")]
    {
        assert_eq!(post().header(name, value).send().await.unwrap().status(), 403);
    }
    assert_eq!(kessai.page(&session, &format!("/ui/decide?{form}")).await.status(), 405);
    assert_eq!(kessai.api(&token, &format!("/reviews/{id}"), None).await.1["status"], "pending");
    assert_eq!(post().header("sec-fetch-site", "same-origin").send().await.unwrap().status(), 200);
}

#[tokio::test]
async fn a_page_admits_only_its_own_scripts() {
    let kessai = Installation::start("");
    let response = kessai.page("", "/login").await;
    let policy = response.headers()[header::CONTENT_SECURITY_POLICY].to_str().unwrap().to_owned();
    assert!(policy.starts_with("default-src 'none'") && policy.contains("frame-ancestors 'none'"));
    assert!(!policy.contains("'unsafe-"));
    let nonce = policy.split("'nonce-").nth(1).unwrap().split('\'').next().unwrap();
    let html = response.text().await.unwrap();
    assert_eq!(html.matches("<script").count(), html.matches(nonce).count());
    assert!(!kessai.page("", "/login").await.text().await.unwrap().contains(nonce));
}

#[tokio::test]
async fn a_states_context_reaches_no_page_no_answer_and_no_file() {
    let (kessai, token) = with_a_reviewer("");
    let (session, run) =
        (kessai.sign_in(EMAIL).await, kessai.park("support", "python/dataclass_context").await);
    let mut seen = vec![run.to_string(), kessai.kessai("audit export")];
    for path in [
        format!("/reviews/{}", text(&run["reviews"][0]["id"])),
        format!("/runs/{}", text(&run["id"])),
    ] {
        seen.push(kessai.page(&session, &path).await.text().await.unwrap());
        seen.push(kessai.api(&token, &path, None).await.1.to_string());
    }
    assert!(seen.iter().all(|shown| shown.contains("issue_refund")));
    for file in std::fs::read_dir(kessai.data.path()).unwrap() {
        seen.push(
            String::from_utf8_lossy(&std::fs::read(file.unwrap().path()).unwrap()).into_owned(),
        );
    }
    assert!(
        !seen.iter().any(|shown| shown.contains("FAKE-CONTEXT-TOKEN") || shown.contains(&token))
    );
}

#[tokio::test]
async fn malformed_requests_are_the_clients_error() {
    let (kessai, _) = with_a_reviewer("");
    let session = kessai.sign_in(EMAIL).await;
    for path in [
        "/nothing",
        "/reviews/x",
        "/runs/%00",
        "/runs/%ff",
        "/?status=x",
        "/?cursor=x",
        "/?project=%00",
        "/ui/review",
    ] {
        assert!(kessai.page(&session, path).await.status().is_client_error(), "{path}");
    }
    for body in [b"id=x".to_vec(), vec![0xff], vec![b'a'; 2_000_000]] {
        let request = kessai.request(Method::POST, "/ui/decide").header(header::COOKIE, &session);
        // The server may hang up on an oversized body before it is all sent.
        if let Ok(response) = request.body(body).send().await {
            assert!(response.status().is_client_error());
        }
    }
    assert_eq!(kessai.page(&session, "/readyz").await.status(), 200);
}
