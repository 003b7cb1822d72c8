//! The server's side of a server function: who is asking, and how the answer is sent.

use std::net::{IpAddr, SocketAddr};

use axum::extract::ConnectInfo;
use axum::http::request::Parts;
use axum::http::{HeaderValue, Method, StatusCode, header};
use kessai_engine::{Actor, Engine};
use kessai_model::UserId;
use leptos::prelude::use_context;
use leptos::server_fn::redirect::REDIRECT_HEADER;
use leptos_axum::ResponseOptions;
use tower_sessions::Session;

use crate::error::Refusal;
use crate::links;

/// The one key of a session.
pub const SESSION_USER: &str = "user";

/// Runs a server function's body for a signed-in person. Server functions are public endpoints,
/// so each goes through this or through [`anyone`].
pub async fn signed_in<T, F: Future<Output = Result<T, Refusal>>>(
    body: impl FnOnce(Engine, Actor) -> F,
) -> Result<T, Refusal> {
    anyone(async |request| {
        let user: UserId = request.session()?.get(SESSION_USER).await?.ok_or(Refusal::SignedOut)?;
        let actor = request.engine.actor_for_user(&user).await?;
        body(request.engine, actor).await
    })
    .await
}

/// Runs a server function's body without asking who is there.
pub async fn anyone<T, F: Future<Output = Result<T, Refusal>>>(
    body: impl FnOnce(Request) -> F,
) -> Result<T, Refusal> {
    // Read before the first await: the context is gone if the client disconnects.
    let request = Request::try_current().ok_or(Refusal::Unavailable)?;
    body(request.clone()).await.inspect_err(|refusal| request.report(*refusal))
}

#[derive(Clone)]
pub struct Request {
    pub engine: Engine,
    parts: Parts,
    response: ResponseOptions,
}

impl Request {
    pub fn try_current() -> Option<Self> {
        Some(Self { engine: use_context()?, parts: use_context()?, response: use_context()? })
    }

    fn session(&self) -> Result<&Session, Refusal> {
        self.parts.extensions.get().ok_or(Refusal::Unavailable)
    }

    pub fn session_secret(&self) -> Result<String, Refusal> {
        Ok(self.session()?.id().ok_or(Refusal::SignedOut)?.to_string())
    }

    pub fn peer(&self) -> Result<IpAddr, Refusal> {
        let peer = self.parts.extensions.get::<ConnectInfo<SocketAddr>>();
        Ok(peer.ok_or(Refusal::Unavailable)?.ip())
    }

    /// Starts a session under a new id, so that an id known before sign-in is worth nothing.
    pub async fn start_session(&self, user: &UserId) -> Result<(), Refusal> {
        self.session()?.cycle_id().await?;
        Ok(self.session()?.insert(SESSION_USER, user).await?)
    }

    pub async fn end_session(&self) -> Result<(), Refusal> {
        Ok(self.session()?.flush().await?)
    }

    /// Sends the browser to a path on this site.
    pub fn go_to(&self, path: &str) {
        let path = HeaderValue::from_str(links::local(path)).expect("a local path is plain ASCII");
        self.response.insert_header(header::LOCATION, path);
        if self.is_page() || self.is_plain_form() {
            self.response.set_status(StatusCode::SEE_OTHER);
        } else {
            let marker = header::HeaderName::from_static(REDIRECT_HEADER);
            self.response.insert_header(marker, HeaderValue::from_static(""));
        }
    }

    /// Gives the response the status that goes with a refusal.
    pub fn report(&self, refusal: Refusal) {
        if self.is_plain_form() {
            // Leptos sends the browser back to the form, with the refusal in the URL.
            return;
        }
        self.response.set_status(match refusal {
            Refusal::SignedOut if self.is_page() => {
                let here = self.parts.uri.path_and_query().map_or("/", |here| here.as_str());
                return self.go_to(&links::sign_in(here));
            }
            Refusal::SignedOut | Refusal::WrongPassword => StatusCode::UNAUTHORIZED,
            Refusal::Throttled => StatusCode::TOO_MANY_REQUESTS,
            Refusal::Forbidden => StatusCode::FORBIDDEN,
            Refusal::NotFound => StatusCode::NOT_FOUND,
            Refusal::Conflict | Refusal::DecisionWaiting | Refusal::MovedOn => StatusCode::CONFLICT,
            Refusal::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            Refusal::BadEmail
            | Refusal::Empty
            | Refusal::NothingTicked
            | Refusal::LastAdmin
            | Refusal::BadPassword
            | Refusal::BadMessage
            | Refusal::BadArguments
            | Refusal::BadRequest => StatusCode::UNPROCESSABLE_ENTITY,
        });
    }

    /// The function is called while a page is rendered, and not through its own URL.
    fn is_page(&self) -> bool {
        !self.parts.uri.path().starts_with("/ui/")
    }

    fn is_plain_form(&self) -> bool {
        let accept = self.parts.headers.get(header::ACCEPT).and_then(|value| value.to_str().ok());
        self.parts.method == Method::POST
            && accept.is_some_and(|accept| accept.contains("text/html"))
    }
}
