use std::collections::BTreeMap;
use std::fmt::Display;

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use kessai_engine::Error;
use serde::Serialize;
use utoipa::openapi::{Content, Ref, RefOr, ResponseBuilder};
use utoipa::{IntoResponses, ToSchema};

const MEDIA_TYPE: &str = "application/problem+json";

/// A cause may quote the request, which may be megabytes long.
const QUOTED_CHARACTERS: usize = 600;

/// An error, in the form of RFC 9457.
#[derive(Debug, Serialize, ToSchema)]
pub struct Problem {
    r#type: &'static str,
    title: &'static str,
    status: u16,
    detail: String,
    /// The part of the request that is wrong.
    #[serde(skip_serializing_if = "Option::is_none")]
    field: Option<String>,
    /// With 409: `already_settled`, `stale_digest`, `lease_lost`, `execution_open`,
    /// `wrong_execution` or `wrong_status`.
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<&'static str>,
}

impl Problem {
    pub fn new(status: StatusCode, detail: impl Display) -> Self {
        Self {
            r#type: "about:blank",
            title: status.canonical_reason().unwrap_or_default(),
            status: status.as_u16(),
            detail: shortened(detail.to_string()),
            field: None,
            code: None,
        }
    }

    pub fn in_field(status: StatusCode, field: &str, cause: impl Display) -> Self {
        let field = shortened(field.to_owned());
        Self { field: Some(field.clone()), ..Self::new(status, format_args!("{field}: {cause}")) }
    }
}

/// Keeps both ends, since a parser's message ends with what it expected.
fn shortened(mut text: String) -> String {
    let head = text.char_indices().nth(QUOTED_CHARACTERS / 2);
    let tail = text.char_indices().nth_back(QUOTED_CHARACTERS / 2);
    if let (Some((start, _)), Some((end, _))) = (head, tail)
        && start < end
    {
        text.replace_range(start..end, "…");
    }
    text
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        match &error {
            Error::Unauthenticated => Self::new(StatusCode::UNAUTHORIZED, error),
            Error::Forbidden(_) => Self::new(StatusCode::FORBIDDEN, error),
            Error::NotFound(_) => Self::new(StatusCode::NOT_FOUND, error),
            Error::Throttled { .. } => Self::new(StatusCode::TOO_MANY_REQUESTS, error),
            Error::Conflict(conflict) => {
                Self { code: Some(conflict.code()), ..Self::new(StatusCode::CONFLICT, conflict) }
            }
            Error::Invalid { field, cause } => {
                Self::in_field(StatusCode::UNPROCESSABLE_ENTITY, field, cause)
            }
            Error::Database(_) => {
                tracing::error!(%error);
                let advice = "the database is unavailable; repeat the request later";
                Self::new(StatusCode::SERVICE_UNAVAILABLE, advice)
            }
            Error::Setup(_) | Error::Internal(_) => {
                tracing::error!(%error);
                Self::new(StatusCode::INTERNAL_SERVER_ERROR, "the server's log has the cause")
            }
        }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status).unwrap_or_default();
        let mut response =
            (status, [(header::CONTENT_TYPE, MEDIA_TYPE)], Json(self)).into_response();
        if status == StatusCode::UNAUTHORIZED {
            response
                .headers_mut()
                .insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}

impl IntoResponses for Problem {
    fn responses() -> BTreeMap<String, RefOr<utoipa::openapi::Response>> {
        let response = ResponseBuilder::new()
            .description("What went wrong.")
            .content(MEDIA_TYPE, Content::new(Some(Ref::from_schema_name("Problem"))));
        BTreeMap::from([("default".to_owned(), response.into())])
    }
}
