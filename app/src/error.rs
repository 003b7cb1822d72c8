use leptos::server_fn::codec::JsonEncoding;
use leptos::server_fn::error::{FromServerFnError, ServerFnErrorErr};
use serde::{Deserialize, Serialize};

/// Why a page or a form was refused.
///
/// No variant carries text: a plain form's error travels in the URL, where anyone could write it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Refusal {
    #[error("You are signed out.")]
    SignedOut,
    #[error("That e-mail address and password do not match.")]
    WrongPassword,
    #[error("Too many failed sign-ins. Wait 15 minutes, then try again.")]
    Throttled,
    #[error("You are not allowed to do that.")]
    Forbidden,
    #[error("There is nothing here, or it belongs to a project that you are not in.")]
    NotFound,
    #[error("Your decision was not recorded: this call had already been settled or had changed.")]
    Conflict,
    #[error("You had just decided this call. Undo that first.")]
    DecisionWaiting,
    #[error("Nothing was changed: the run had already moved on.")]
    MovedOn,
    #[error("Tick at least one call.")]
    NothingTicked,
    #[error("A project keeps at least one admin.")]
    LastAdmin,
    #[error("Write something first.")]
    Empty,
    #[error("Enter a valid e-mail address that has no account yet.")]
    BadEmail,
    #[error("Choose a password of at least 12 characters.")]
    BadPassword,
    #[error("The message is too long.")]
    BadMessage,
    #[error("These arguments cannot be approved as they are.")]
    BadArguments,
    #[error("Kessai could not read that request.")]
    BadRequest,
    #[error("Kessai is not answering. Try again in a moment.")]
    Unavailable,
}

impl FromServerFnError for Refusal {
    type Encoder = JsonEncoding;

    fn from_server_fn_error(error: ServerFnErrorErr) -> Self {
        let refusal = match error {
            ServerFnErrorErr::Args(_) | ServerFnErrorErr::MissingArg(_) => Self::BadRequest,
            // On the server it is the request that could not be decoded; in a browser, the answer.
            ServerFnErrorErr::Deserialization(_) if cfg!(feature = "ssr") => Self::BadRequest,
            _ => Self::Unavailable,
        };
        #[cfg(feature = "ssr")]
        if let Some(request) = crate::request::Request::try_current() {
            request.report(refusal);
        }
        refusal
    }
}

#[cfg(feature = "ssr")]
impl From<kessai_engine::Error> for Refusal {
    fn from(error: kessai_engine::Error) -> Self {
        use kessai_engine::{Conflict, Error};
        match error {
            Error::Unauthenticated => Self::SignedOut,
            Error::Forbidden(_) => Self::Forbidden,
            Error::NotFound(_) => Self::NotFound,
            Error::Conflict(Conflict::AlreadySettled(_) | Conflict::StaleDigest) => Self::Conflict,
            Error::Conflict(Conflict::DecisionWaiting) => Self::DecisionWaiting,
            Error::Conflict(_) => Self::MovedOn,
            Error::Throttled { .. } => Self::Throttled,
            Error::Invalid { field, .. } => match field.as_str() {
                "email" => Self::BadEmail,
                "password" => Self::BadPassword,
                "message" => Self::BadMessage,
                "role" => Self::LastAdmin,
                "input" => Self::Empty,
                "arguments" => Self::BadArguments,
                _ => Self::BadRequest,
            },
            Error::Database(_) | Error::Setup(_) | Error::Internal(_) => {
                tracing::error!(%error);
                Self::Unavailable
            }
        }
    }
}

#[cfg(feature = "ssr")]
impl From<tower_sessions::session::Error> for Refusal {
    fn from(error: tower_sessions::session::Error) -> Self {
        tracing::error!(%error, "the session store failed");
        Self::Unavailable
    }
}

#[cfg(feature = "ssr")]
impl Refusal {
    pub fn of_password_check(error: kessai_engine::Error) -> Self {
        match error {
            kessai_engine::Error::Unauthenticated => Self::WrongPassword,
            other => other.into(),
        }
    }
}
