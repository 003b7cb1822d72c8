use axum::Json;
use axum::extract::State;
use kessai_engine::Engine;
use kessai_model::{DecisionRequest, Review, ReviewId, ReviewPage, ReviewQuery, ToolResult};

use super::Problem;
use super::extract::{Body, Caller, Ids, Params};

/// List reviews, oldest first
#[utoipa::path(
    get, path = "/reviews", tag = "reviews", params(ReviewQuery),
    responses((status = 200, body = ReviewPage, description = "One page."), Problem),
)]
pub async fn list_reviews(
    State(engine): State<Engine>,
    Caller(actor): Caller,
    Params(query): Params<ReviewQuery>,
) -> Result<Json<ReviewPage>, Problem> {
    Ok(Json(engine.reviews(&actor, &query).await?))
}

/// Read a review
#[utoipa::path(
    get, path = "/reviews/{id}", tag = "reviews", params(("id" = ReviewId, Path)),
    responses((status = 200, body = Review, description = "The review."), Problem),
)]
pub async fn get_review(
    State(engine): State<Engine>,
    Caller(actor): Caller,
    Ids(id): Ids<ReviewId>,
) -> Result<Json<Review>, Problem> {
    Ok(Json(engine.review(&actor, &id).await?))
}

/// Approve or reject a call
///
/// Takes a user token; its user is the decider.
#[utoipa::path(
    post, path = "/reviews/{id}/decision", tag = "reviews", params(("id" = ReviewId, Path)),
    request_body = DecisionRequest,
    responses((status = 200, body = Review, description = "The review."), Problem),
)]
pub async fn decide(
    State(engine): State<Engine>,
    Caller(actor): Caller,
    Ids(id): Ids<ReviewId>,
    Body(request): Body<DecisionRequest>,
) -> Result<Json<Review>, Problem> {
    Ok(Json(engine.decide(&actor, &id, request).await?))
}

/// Say what an unknown execution did
#[utoipa::path(
    post, path = "/reviews/{id}/resolve", tag = "reviews", params(("id" = ReviewId, Path)),
    request_body = ToolResult,
    responses((status = 200, body = Review, description = "The review."), Problem),
)]
pub async fn resolve(
    State(engine): State<Engine>,
    Caller(actor): Caller,
    Ids(id): Ids<ReviewId>,
    Body(result): Body<ToolResult>,
) -> Result<Json<Review>, Problem> {
    Ok(Json(engine.resolve(&actor, &id, result).await?))
}
