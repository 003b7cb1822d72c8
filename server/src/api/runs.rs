use axum::Json;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use kessai_engine::{Engine, Error};
use kessai_model::{NewRun, Run, RunEvent, RunId, RunPage, RunQuery, Workflows};
use serde::Deserialize;
use utoipa::IntoParams;

use super::Problem;
use super::extract::{Body, Caller, Ids, Params, Token};
use crate::events::{self, Credential};

/// Park a paused run, start a built-in one, or record a blocked one
#[utoipa::path(
    post, path = "/runs", tag = "runs", request_body = NewRun,
    params(("Idempotency-Key" = Option<String>, Header, description = "A repeated request with the same key gives the same run.")),
    responses((status = 201, body = Run, description = "The run."), Problem),
)]
pub async fn create_run(
    State(engine): State<Engine>,
    Caller(actor): Caller,
    headers: HeaderMap,
    Body(request): Body<NewRun>,
) -> Result<(StatusCode, Json<Run>), Problem> {
    let key = headers.get("idempotency-key").map(|key| key.to_str().map(str::to_owned));
    let key = key.transpose().map_err(|_| Error::invalid("Idempotency-Key", "must be ASCII"))?;
    Ok((StatusCode::CREATED, Json(engine.create_run(&actor, None, request, key).await?)))
}

/// List runs
#[utoipa::path(
    get, path = "/runs", tag = "runs", params(RunQuery),
    responses((status = 200, body = RunPage, description = "One page."), Problem),
)]
pub async fn list_runs(
    State(engine): State<Engine>,
    Caller(actor): Caller,
    Params(query): Params<RunQuery>,
) -> Result<Json<RunPage>, Problem> {
    Ok(Json(engine.runs(&actor, &query).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct Wait {
    /// Holds the answer for up to this many seconds, 60 at most, until the run ends, gets stuck or
    /// pauses anew.
    wait: Option<f64>,
    /// The run's `pauses` when last seen, so that a pause just before this request is not missed.
    pauses: Option<i64>,
}

/// Read a run, or wait for it
#[utoipa::path(
    get, path = "/runs/{id}", tag = "runs", params(("id" = RunId, Path), Wait),
    responses((status = 200, body = Run, description = "The run."), Problem),
)]
pub async fn get_run(
    State(engine): State<Engine>,
    Caller(actor): Caller,
    Ids(id): Ids<RunId>,
    Params(Wait { wait, pauses }): Params<Wait>,
) -> Result<Json<Run>, Problem> {
    Ok(Json(engine.wait_for_run(&actor, &id, wait, pauses).await?))
}

/// Cancel a run and its pending reviews
#[utoipa::path(
    post, path = "/runs/{id}/cancel", tag = "runs", params(("id" = RunId, Path)),
    responses((status = 200, body = Run, description = "The run."), Problem),
)]
pub async fn cancel_run(
    State(engine): State<Engine>,
    Caller(actor): Caller,
    Ids(id): Ids<RunId>,
) -> Result<Json<Run>, Problem> {
    Ok(Json(engine.cancel_run(&actor, &id).await?))
}

/// Offer a stuck run to workers again
#[utoipa::path(
    post, path = "/runs/{id}/retry", tag = "runs", params(("id" = RunId, Path)),
    responses((status = 200, body = Run, description = "The run."), Problem),
)]
pub async fn retry_run(
    State(engine): State<Engine>,
    Caller(actor): Caller,
    Ids(id): Ids<RunId>,
) -> Result<Json<Run>, Problem> {
    Ok(Json(engine.retry_run(&actor, &id).await?))
}

/// Follow a run
///
/// Server-sent events: first all that has happened so far, then each change, through every pause
/// until the run ends.
#[utoipa::path(
    get, path = "/runs/{id}/events", tag = "runs", params(("id" = RunId, Path)),
    responses((status = 200, body = RunEvent, content_type = "text/event-stream", description = "The events."), Problem),
)]
pub async fn follow_run(
    State(engine): State<Engine>,
    Token(token): Token,
    Ids(id): Ids<RunId>,
) -> Result<Response, Problem> {
    Ok(events::respond(engine, Credential::Token(token), id).await?)
}

/// List workflows, and whether each has a worker
#[utoipa::path(
    get, path = "/workflows", tag = "runs",
    responses((status = 200, body = Workflows, description = "By name and version."), Problem),
)]
pub async fn list_workflows(
    State(engine): State<Engine>,
    Caller(actor): Caller,
) -> Result<Json<Workflows>, Problem> {
    Ok(Json(Workflows { workflows: engine.workflows(&actor, None).await? }))
}
