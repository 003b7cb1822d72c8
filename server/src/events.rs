//! A run as server-sent events, for the API and for its page.

use std::convert::Infallible;

use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures::{StreamExt, stream};
use kessai_engine::{Actor, Engine, Error};
use kessai_model::{RunEvent, RunId};

/// How the reader proved who they are. It is checked for as long as the stream lasts.
pub enum Credential {
    Token(String),
    Session(String),
}

impl Credential {
    async fn actor(&self, engine: &Engine) -> Result<Actor, Error> {
        match self {
            Self::Token(token) => engine.actor_for_token(token).await,
            Self::Session(secret) => {
                let session = engine.load_session(secret).await?.ok_or(Error::Unauthenticated)?;
                engine.actor_for_user(&session.user_id).await
            }
        }
    }
}

pub async fn respond(
    engine: Engine,
    credential: Credential,
    run: RunId,
) -> Result<Response, Error> {
    let mut follower = engine.follow(run);
    // Read before answering, so that a refusal has its proper status.
    let first = follower.next(&credential.actor(&engine).await?).await?;
    let rest = stream::unfold(
        (follower, credential, engine),
        async |(mut follower, credential, engine)| {
            let events = follower.next(&credential.actor(&engine).await.ok()?).await.ok()??;
            Some((events, (follower, credential, engine)))
        },
    );
    let events = stream::iter(first).chain(rest).flat_map(stream::iter).map(encode);
    // Without the header, nginx holds events back.
    Ok(([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::default()))
        .into_response())
}

fn encode(event: RunEvent) -> Result<Event, Infallible> {
    let json = serde_json::to_string(&event).expect("an event has a JSON form");
    // A line break can only be spacing, in an output that was sent pretty-printed.
    Ok(Event::default().event(event.name()).data(json.replace(['\r', '\n'], " ")))
}
