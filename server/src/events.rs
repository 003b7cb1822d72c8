//! Server-sent events: those of one run, and word that a queue has changed.

use std::convert::Infallible;
use std::time::Duration;

use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures::{Stream, StreamExt, stream};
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
    Ok(sse(stream::iter(first).chain(rest).flat_map(stream::iter).map(encode)))
}

/// Says `changed` when there is something new to load in any of the reader's projects.
pub async fn respond_with_changes(
    engine: Engine,
    credential: Credential,
) -> Result<Response, Error> {
    /// How often the reader is checked again, and told that the line is alive.
    const PATIENCE: Duration = Duration::from_secs(5);
    /// A busy queue is announced no more often than this.
    const GATHER: Duration = Duration::from_millis(50);

    let actor = credential.actor(&engine).await?;
    let (sender, mut names) = tokio::sync::mpsc::channel(1);
    tokio::spawn(async move {
        let (watch, mut name) = (engine.watch_desk(&actor), "changed");
        while !engine.is_stopping() {
            // Listening begins before the reader is told, so no change falls between.
            let change = watch.next(PATIENCE);
            let is_same_reader = credential
                .actor(&engine)
                .await
                .is_ok_and(|now| now.memberships() == actor.memberships());
            if !is_same_reader || sender.send(name).await.is_err() {
                break;
            }
            tokio::time::sleep(GATHER).await;
            name = if change.await { "changed" } else { "alive" };
        }
    });
    let names = stream::poll_fn(move |context| names.poll_recv(context));
    Ok(sse(names.map(|name| Ok(Event::default().retry(Duration::from_secs(1)).data(name)))))
}

fn sse(events: impl Stream<Item = Result<Event, Infallible>> + Send + 'static) -> Response {
    // Without the header, nginx holds events back.
    ([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::default()))
        .into_response()
}

fn encode(event: RunEvent) -> Result<Event, Infallible> {
    let json = serde_json::to_string(&event).expect("an event has a JSON form");
    // A line break can only be spacing, in an output that was sent pretty-printed.
    Ok(Event::default().event(event.name()).data(json.replace(['\r', '\n'], " ")))
}
