//! Extractors whose every refusal is a problem document.

use axum::body::HttpBody;
use axum::extract::{FromRequest, FromRequestParts, Path, Request};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use kessai_engine::{Actor, Engine, Error};
use serde::de::DeserializeOwned;

use super::Problem;

/// Room for a 50 MB state once it is escaped as a JSON string.
const BODY_BYTES: usize = 96 * 1024 * 1024;
const PARSED_INLINE_BYTES: usize = 256 * 1024;

/// Whom the bearer token belongs to. List it first, so that a stranger's body is never read.
pub struct Caller(pub Actor);

impl FromRequestParts<Engine> for Caller {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, engine: &Engine) -> Result<Self, Problem> {
        let Token(token) = Token::from_request_parts(parts, engine).await?;
        Ok(Self(engine.actor_for_token(&token).await?))
    }
}

/// A bearer token that has not been checked.
pub struct Token(pub String);

impl<S: Send + Sync> FromRequestParts<S> for Token {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        let value = parts.headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
        match value.and_then(|value| value.split_once(' ')) {
            Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => {
                Ok(Self(token.trim().into()))
            }
            _ => Err(Problem::new(StatusCode::UNAUTHORIZED, "send `Authorization: Bearer TOKEN`")),
        }
    }
}

pub struct Ids<T>(pub T);

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for Ids<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        let ids = Path::from_request_parts(parts, state).await;
        ids.map(|Path(ids)| Self(ids)).map_err(|why| Problem::new(StatusCode::NOT_FOUND, why))
    }
}

pub struct Params<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequestParts<S> for Params<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        // `?status=&cursor=` is how many clients say "no status, first page".
        let query = parts.uri.query().unwrap_or_default().split('&');
        let given =
            query.filter(|pair| pair.split_once('=').is_none_or(|(_, value)| !value.is_empty()));
        let given = given.collect::<Vec<_>>().join("&");
        let reader = serde_urlencoded::Deserializer::new(form_urlencoded::parse(given.as_bytes()));
        serde_path_to_error::deserialize(reader)
            .map(Self)
            .map_err(|error| Error::invalid(error.path().to_string(), error.inner()).into())
    }
}

/// A JSON body. An empty one reads as `{}`.
pub struct Body<T>(pub T);

impl<T: DeserializeOwned + Send + 'static, S: Send + Sync> FromRequest<S> for Body<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Result<Self, Problem> {
        let too_large = || {
            let cause = format!("is larger than the limit of {BODY_BYTES} bytes");
            Problem::in_field(StatusCode::PAYLOAD_TOO_LARGE, "body", cause)
        };
        if request.body().size_hint().lower() > BODY_BYTES as u64 {
            return Err(too_large());
        }
        // The only other failure is a broken connection, which no answer would reach.
        let bytes =
            axum::body::to_bytes(request.into_body(), BODY_BYTES).await.map_err(|_| too_large())?;
        if bytes.len() <= PARSED_INLINE_BYTES {
            return parse(&bytes).map(Self);
        }
        tokio::task::spawn_blocking(move || parse(&bytes).map(Self)).await.map_err(Error::from)?
    }
}

fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Problem> {
    let bytes = if bytes.is_empty() { b"{}" } else { bytes };
    if !bytes.trim_ascii_start().starts_with(b"{") {
        return Err(Problem::in_field(StatusCode::BAD_REQUEST, "body", "must be a JSON object"));
    }
    serde_json::from_slice(bytes).map_err(|error| {
        // Tracking the path is slow, so it is done only to explain a failure.
        let mut reader = serde_json::Deserializer::from_slice(bytes);
        let located = serde_path_to_error::deserialize::<_, T>(&mut reader).err();
        let path = located
            .map(|error| error.path().to_string())
            .filter(|path| !matches!(&**path, "." | "?"));
        let cause = error.to_string();
        let missing = cause.strip_prefix("missing field `").and_then(|rest| rest.split('`').next());
        let field = path.as_deref().into_iter().chain(missing).collect::<Vec<_>>().join(".");
        let status = if error.is_data() {
            StatusCode::UNPROCESSABLE_ENTITY
        } else {
            StatusCode::BAD_REQUEST
        };
        Problem::in_field(status, if field.is_empty() { "body" } else { &field }, &cause)
    })
}
