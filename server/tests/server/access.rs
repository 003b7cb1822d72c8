//! Every API operation, page and server function, tried by every kind of visitor. The lists come
//! from the router's own sources, so a new route fails here until its rule is stated.

use kessai_app::App;
use reqwest::{Method, RequestBuilder, header};
use serde_json::{Value, json};

use crate::installation::{Installation, text};

const ROLES: [&str; 4] = ["reviewer", "lead", "auditor", "admin"];
const DECIDERS: &[&str] = &["reviewer", "lead", "admin"];
const EVERYONE: &[&str] = &["agent", "reviewer", "lead", "auditor", "admin"];
const STEERERS: &[&str] = &["agent", "reviewer", "lead", "admin"];

/// Appears in the default project's runs, and must reach no outsider.
const SECRET: &str = "secret-workflow";

struct Visitor {
    role: &'static str,
    is_member: bool,
    token: String,
    cookie: String,
}

async fn visitors(kessai: &Installation) -> Vec<Visitor> {
    let mut visitors = Vec::new();
    for (project, is_member) in [("default", true), ("other", false)] {
        let token = kessai.kessai(&format!("token create --agent app --project {project}"));
        visitors.push(Visitor { role: "agent", is_member, token, cookie: String::new() });
        for role in ROLES {
            let email = format!("{role}@{project}.example.com");
            let token = kessai.add_user(&email, role, project);
            visitors.push(Visitor { role, is_member, token, cookie: kessai.sign_in(&email).await });
        }
    }
    visitors
}

/// A leased run with an approved review, and a pending review of another run.
async fn things(kessai: &Installation, visitors: &[Visitor]) -> (Value, Value) {
    let run = kessai.park(SECRET, "typescript/refund").await;
    kessai.approve(&visitors[1].token, &run["reviews"][0]).await;
    let (_, mut leased) =
        kessai.api(&kessai.agent, "/leases", Some(json!({ "workflow": SECRET }))).await;
    (
        leased["leases"][0].take(),
        kessai.park(SECRET, "typescript/refund").await["reviews"][0].take(),
    )
}

/// Checks an answer to a request about the default project's things.
async fn check(
    request: RequestBuilder,
    visitor: &Visitor,
    allowed: &[&str],
    names_a_thing: bool,
    what: &str,
) {
    let response = request.send().await.unwrap();
    let (status, body) = (response.status().as_u16(), response.text().await.unwrap());
    let context = format!(
        "{what} as {} (member: {}) gave {status} {body:.200}",
        visitor.role, visitor.is_member
    );
    let expected: &[u16] = match (visitor.is_member, allowed.contains(&visitor.role)) {
        // A conflict is only ever told to someone who may act.
        (true, true) => &[200, 201, 409],
        (true, false) => &[403],
        (false, true) if names_a_thing => &[404],
        (false, true) => &[200, 201],
        (false, false) => &[403, 404],
    };
    assert!(expected.contains(&status), "{context}");
    assert!(visitor.is_member || !body.contains(SECRET), "{context}");
}

#[tokio::test]
async fn every_api_operation_checks_role_and_project() {
    let kessai = Installation::start("");
    let visitors = visitors(&kessai).await;
    let (_, description) = kessai.api("", "/openapi.json", None).await;
    // Backwards, so that `/workflows` comes before an outsider has itself asked for `SECRET`.
    for (template, methods) in description["paths"].as_object().unwrap().iter().rev() {
        for method in methods.as_object().unwrap().keys() {
            let (lease, review) = things(&kessai, &visitors).await;
            let what = format!("{method} {template}");
            let blocked = json!([{ "stage": "input", "tripped": true }]);
            let (allowed, body): (&[&str], Value) = match what.as_str() {
                "get /runs" | "get /runs/{id}" | "get /reviews" | "get /reviews/{id}" => {
                    (EVERYONE, json!({}))
                }
                "get /runs/{id}/events" | "get /workflows" => (EVERYONE, json!({})),
                "post /runs/{id}/cancel" | "post /runs/{id}/retry" => (STEERERS, json!({})),
                "post /reviews/{id}/decision" => {
                    (DECIDERS, json!({ "verdict": "approve", "digest": review["digest"] }))
                }
                "post /reviews/{id}/resolve" => (DECIDERS, json!({ "output": 1 })),
                "post /runs" => (
                    &["agent"],
                    json!({ "workflow": "w", "outcome": "blocked", "guardrails": blocked }),
                ),
                "post /leases" => (&["agent"], json!({ "workflow": SECRET })),
                "post /leases/{id}/heartbeat" => (&["agent"], json!({})),
                "post /leases/{id}/calls/{review_id}/start" => {
                    (&["agent"], json!({ "arguments": "", "nonce": "n" }))
                }
                "post /leases/{id}/calls/{review_id}/finish" => {
                    (&["agent"], json!({ "output": 1 }))
                }
                "post /leases/{id}/settle" => (&["agent"], json!({ "outcome": "completed" })),
                _ => panic!("say who may {what}"),
            };
            let id = match template.split('/').nth(1).unwrap() {
                "runs" => &review["run_id"],
                "reviews" => &review["id"],
                _ => &lease["id"],
            };
            let path = template
                .replace("{id}", text(id))
                .replace("{review_id}", text(&lease["decisions"][0]["review_id"]));
            if what.ends_with("/events") {
                // The stream lasts as long as the run.
                kessai
                    .api(&kessai.agent, &format!("/runs/{}/cancel", text(id)), Some(json!({})))
                    .await;
            }
            let method: Method = method.to_uppercase().parse().unwrap();
            let request = || kessai.request(method.clone(), &format!("/api/v1{path}")).json(&body);

            let admin_cookie = request().header(header::COOKIE, &visitors[4].cookie);
            for stranger in [request(), request().bearer_auth("kessai_guess"), admin_cookie] {
                assert_eq!(stranger.send().await.unwrap().status(), 401, "{what}");
            }
            // Outsiders go first, while there is still something to do.
            for visitor in visitors.iter().rev() {
                check(
                    request().bearer_auth(&visitor.token),
                    visitor,
                    allowed,
                    template.contains("{id}"),
                    &what,
                )
                .await;
            }
        }
    }
}

#[tokio::test]
async fn every_page_and_server_function_checks_role_and_project() {
    // Its guardrail blocks every input, so its model is never called.
    let workflows = tempfile::NamedTempFile::new().unwrap();
    let source = "workflows.chat.agent = 'a'\nagents.a.input_guardrails = ['no']\n\
                guardrails.no.when = 'true'\nmodels.m = { name = 'm', base_url = 'http://127.0.0.1:9' }";
    std::fs::write(&workflows, source).unwrap();
    let kessai = Installation::start(&format!("--workflows {}", workflows.path().display()));
    let visitors = visitors(&kessai).await;
    let pages = leptos_axum::generate_route_list(App)
        .into_iter()
        .map(|page| (page.path().to_owned(), Method::GET));
    let functions =
        leptos::server_fn::axum::server_fn_paths().map(|(path, method)| (path.to_owned(), method));
    let routes: Vec<_> = pages
        .chain(functions)
        .chain(["/ui/runs/{id}/events", "/ui/events"].map(|path| (path.into(), Method::GET)))
        .collect();
    assert!(routes.iter().any(|(path, _)| path == "/ui/decide"));

    for (template, method) in routes {
        let (_, review) = things(&kessai, &visitors).await;
        let (id, run, digest) =
            (text(&review["id"]), text(&review["run_id"]), text(&review["digest"]));
        let (allowed, target): (&[&str], String) = match template.as_str() {
            "/login" | "/setup" | "/ui/sign_in" | "/ui/sign_out" | "/ui/read_link"
            | "/ui/follow_link" => continue,
            "/" | "/runs" => (&ROLES, format!("{template}?project=default")),
            "/reviews/{id}" => (&ROLES, format!("/reviews/{id}")),
            "/runs/{id}" => (&ROLES, format!("/runs/{run}")),
            "/ui/queue" | "/ui/runs" => (&ROLES, format!("{template}?filter[project]=default")),
            "/ui/review" => (&ROLES, format!("{template}?id={id}")),
            "/ui/run" => (&ROLES, format!("{template}?id={run}")),
            "/settings" | "/ui/settings" | "/ui/create_token" => {
                (&ROLES, format!("{template}?project=default"))
            }
            "/together" | "/ui/together" => (&ROLES, format!("{template}?ids={id}")),
            "/ui/viewing" | "/ui/was_overtaken" => (&ROLES, format!("{template}?id={id}")),
            "/ui/undo" => (DECIDERS, format!("{template}?id={id}")),
            "/ui/check_edit" => (
                DECIDERS,
                format!("{template}?{}", json!({ "id": id, "digest": digest, "text": "{}" })),
            ),
            "/ui/invite" | "/ui/change_member" => (
                &["admin"],
                format!(
                    "{template}?project=default&email=lead@default.example.com&role=lead&change=reset"
                ),
            ),
            "/ui/revoke_token" => {
                kessai.kessai("token create --agent spare");
                let spare = kessai
                    .kessai("token list")
                    .lines()
                    .last()
                    .unwrap()
                    .split('\t')
                    .next()
                    .unwrap()
                    .to_owned();
                (&["admin"], format!("{template}?id={spare}"))
            }
            // These are about oneself, or answer for each call: only a stranger is turned away.
            "/ui/events" | "/ui/change_password" | "/ui/end_sign_in" | "/ui/decide_together" => (
                &[],
                format!("{template}?current=x&new=x&id=x&verdict=approve&digests[{id}]={digest}"),
            ),
            "/ui/cancel" | "/ui/retry" => (DECIDERS, format!("{template}?id={run}")),
            "/ui/resolve" => (DECIDERS, format!("{template}?id={id}&took_effect=true&result=x")),
            "/ui/start_run" => {
                (&["lead", "admin"], format!("{template}?project=default&workflow=chat&input=x"))
            }
            "/ui/runs/{id}/events" => {
                kessai.api(&kessai.agent, &format!("/runs/{run}/cancel"), Some(json!({}))).await;
                (&ROLES, template.replace("{id}", run))
            }
            "/ui/decide" => {
                (DECIDERS, format!("{template}?id={id}&digest={digest}&verdict=approve"))
            }
            _ => panic!("say who may {method} {template}"),
        };
        let request = || match (&method, target.split_once('?')) {
            (&Method::POST, Some((path, form))) => {
                kessai.request(Method::POST, path).body(form.to_owned())
            }
            _ => kessai.request(Method::GET, &target),
        };

        for stranger in [request(), request().bearer_auth(&visitors[4].token)] {
            let response = stranger.send().await.unwrap();
            let location =
                response.headers().get(header::LOCATION).map(|to| to.to_str().unwrap().to_owned());
            let is_refused =
                response.status() == 401 || location.is_some_and(|to| to.starts_with("/login"));
            assert!(is_refused && !response.text().await.unwrap().contains(SECRET), "{template}");
        }
        let mut people: Vec<_> =
            visitors.iter().filter(|visitor| visitor.role != "agent").collect();
        // Those who may act go last, while there is still something to refuse the others.
        people.sort_by_key(|visitor| visitor.is_member && allowed.contains(&visitor.role));
        for visitor in people {
            let request = request().header(header::COOKIE, &visitor.cookie);
            if !allowed.is_empty() {
                check(request, visitor, allowed, true, &template).await;
            } else if template == "/ui/decide_together"
                && !(visitor.is_member && DECIDERS.contains(&visitor.role))
            {
                let failures: Value = request.send().await.unwrap().json().await.unwrap();
                assert_eq!(
                    failures[0][1],
                    if visitor.is_member { "Forbidden" } else { "NotFound" }
                );
            }
        }
    }
}
