use axum::Json;
use axum::extract::State;
use kessai_engine::Engine;
use kessai_model::{
    Execution, Heartbeat, LeaseId, LeaseRequest, Leases, Renewal, ReviewId, Run, Settlement,
    StartAnswer, StartRequest, ToolResult,
};

use super::Problem;
use super::extract::{Body, Caller, Ids};

/// Lease ready runs, or wait for one
#[utoipa::path(
    post, path = "/leases", tag = "leases", request_body = LeaseRequest,
    responses((status = 200, body = Leases, description = "None, if the wait ran out."), Problem),
)]
pub async fn take_leases(
    State(engine): State<Engine>,
    Caller(actor): Caller,
    Body(request): Body<LeaseRequest>,
) -> Result<Json<Leases>, Problem> {
    Ok(Json(Leases { leases: engine.take_leases(&actor, request).await? }))
}

/// Renew a lease, and perhaps store a checkpoint
#[utoipa::path(
    post, path = "/leases/{id}/heartbeat", tag = "leases", params(("id" = LeaseId, Path)),
    request_body = Heartbeat,
    responses((status = 200, body = Renewal, description = "The lease is renewed."), Problem),
)]
pub async fn heartbeat(
    State(engine): State<Engine>,
    Caller(actor): Caller,
    Ids(id): Ids<LeaseId>,
    Body(beat): Body<Heartbeat>,
) -> Result<Json<Renewal>, Problem> {
    Ok(Json(engine.heartbeat(&actor, &id, beat).await?))
}

/// Ask whether an approved call may run now
#[utoipa::path(
    post, path = "/leases/{id}/calls/{review_id}/start", tag = "leases",
    params(("id" = LeaseId, Path), ("review_id" = ReviewId, Path)), request_body = StartRequest,
    responses((status = 200, body = StartAnswer, description = "What to do."), Problem),
)]
pub async fn start_call(
    State(engine): State<Engine>,
    Caller(actor): Caller,
    Ids((lease, review)): Ids<(LeaseId, ReviewId)>,
    Body(request): Body<StartRequest>,
) -> Result<Json<StartAnswer>, Problem> {
    Ok(Json(engine.start_call(&actor, &lease, &review, request).await?))
}

/// Record what a started call did
#[utoipa::path(
    post, path = "/leases/{id}/calls/{review_id}/finish", tag = "leases",
    params(("id" = LeaseId, Path), ("review_id" = ReviewId, Path)), request_body = ToolResult,
    responses((status = 200, body = Execution, description = "The call's journal."), Problem),
)]
pub async fn finish_call(
    State(engine): State<Engine>,
    Caller(actor): Caller,
    Ids((lease, review)): Ids<(LeaseId, ReviewId)>,
    Body(result): Body<ToolResult>,
) -> Result<Json<Execution>, Problem> {
    Ok(Json(engine.finish_call(&actor, &lease, &review, result).await?))
}

/// End a lease with what became of its run
#[utoipa::path(
    post, path = "/leases/{id}/settle", tag = "leases", params(("id" = LeaseId, Path)),
    request_body = Settlement,
    responses((status = 200, body = Run, description = "The run."), Problem),
)]
pub async fn settle(
    State(engine): State<Engine>,
    Caller(actor): Caller,
    Ids(id): Ids<LeaseId>,
    Body(settlement): Body<Settlement>,
) -> Result<Json<Run>, Problem> {
    Ok(Json(engine.settle(&actor, &id, settlement).await?))
}
