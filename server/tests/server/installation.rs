use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Output, Stdio};

use reqwest::{Client, Method, RequestBuilder, header};
use serde_json::{Value, json};
use tempfile::TempDir;

pub const PASSWORD: &str = "a long enough password";

/// A data folder with a server on it. Dropping it checks the audit chain.
pub struct Installation {
    pub data: TempDir,
    pub url: String,
    pub agent: String,
    server: Child,
    http: Client,
}

pub fn kessai(data: &TempDir, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kessai"));
    command.args(arguments.split_whitespace()).arg("--data").arg(data.path());
    command.env_remove("KESSAI_DATABASE_URL").stdout(Stdio::piped());
    command
}

pub fn run(data: &TempDir, arguments: &str, input: &str) -> Output {
    let mut child =
        kessai(data, arguments).stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A command that needs no input may be gone already.
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    child.wait_with_output().unwrap()
}

/// The standard output of a command that must succeed.
pub fn output(data: &TempDir, arguments: &str) -> String {
    let output = run(data, arguments, &format!("{PASSWORD}\n"));
    assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

pub fn sdk_state(name: &str) -> String {
    let states = concat!(env!("CARGO_MANIFEST_DIR"), "/../crates/runstate/tests/states");
    std::fs::read_to_string(format!("{states}/{name}.json")).unwrap()
}

impl Installation {
    pub fn start(options: &str) -> Self {
        let data = TempDir::new().unwrap();
        let mut server =
            kessai(&data, &format!("serve --listen 127.0.0.1:0 {options}")).spawn().unwrap();
        let greeting =
            BufReader::new(server.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        let url = greeting.split(' ').find(|word| word.starts_with("http://")).unwrap().to_owned();
        // The server's own clients make reqwest need a TLS provider, even for plain HTTP.
        #[allow(deprecated)]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let http = Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .build()
            .unwrap();
        Self { agent: output(&data, "token create --agent app"), data, url, server, http }
    }

    pub fn kessai(&self, arguments: &str) -> String {
        output(&self.data, arguments)
    }

    /// Adds a person, and returns their API token.
    pub fn add_user(&self, email: &str, role: &str, project: &str) -> String {
        self.kessai(&format!(
            "user add {email} --role {role} --project {project} --password-stdin"
        ));
        self.kessai(&format!("token create --user {email} --project {project}"))
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.url))
    }

    /// A POST if there is a body, and otherwise a GET.
    pub async fn api(&self, token: &str, path: &str, body: Option<Value>) -> (u16, Value) {
        let path = format!("/api/v1{path}");
        let request = match body {
            Some(body) => self.request(Method::POST, &path).json(&body),
            None => self.request(Method::GET, &path),
        };
        let response = request.bearer_auth(token).send().await.unwrap();
        (response.status().as_u16(), response.json().await.unwrap())
    }

    pub async fn park(&self, workflow: &str, state: &str) -> Value {
        let body = json!({ "workflow": workflow, "state": sdk_state(state) });
        let (status, run) = self.api(&self.agent, "/runs", Some(body)).await;
        assert_eq!(status, 201, "{run}");
        run
    }

    pub async fn approve(&self, token: &str, review: &Value) {
        let path = format!("/reviews/{}/decision", text(&review["id"]));
        let body = json!({ "verdict": "approve", "digest": review["digest"] });
        assert_eq!(self.api(token, &path, Some(body)).await.0, 200);
    }

    pub fn sign_in_request(&self, email: &str, password: &str) -> RequestBuilder {
        self.request(Method::POST, "/ui/sign_in").form(&[("email", email), ("password", password)])
    }

    /// The cookie of a new session.
    pub async fn sign_in(&self, email: &str) -> String {
        cookie(&self.sign_in_request(email, PASSWORD).send().await.unwrap())
    }

    pub async fn page(&self, cookie: &str, path: &str) -> reqwest::Response {
        self.request(Method::GET, path).header(header::COOKIE, cookie).send().await.unwrap()
    }
}

impl Drop for Installation {
    fn drop(&mut self) {
        self.server.kill().unwrap();
        self.server.wait().unwrap();
        if !std::thread::panicking() {
            assert!(self.kessai("audit verify").starts_with("Intact"));
        }
    }
}

pub fn cookie(response: &reqwest::Response) -> String {
    response.headers()[header::SET_COOKIE].to_str().unwrap().split(';').next().unwrap().to_owned()
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}
