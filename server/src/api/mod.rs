//! `/api/v1`. It takes bearer tokens only, never cookies, so it needs no CSRF check.

mod extract;
mod leases;
mod problem;
mod reviews;
mod runs;

use axum::http::StatusCode;
use axum::routing::get;
use axum::{Json, Router};
use kessai_engine::Engine;
use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

pub use problem::Problem;

#[derive(OpenApi)]
#[openapi(
    info(title = "Kessai", description = "Park agent runs, decide their calls, and resume them."),
    servers((url = "/api/v1")),
    security(("token" = [])),
    components(schemas(Problem, kessai_model::ReviewOrder)),
)]
struct Description;

pub fn router() -> Router<Engine> {
    let (router, mut description) = OpenApiRouter::with_openapi(Description::openapi())
        .routes(routes!(runs::create_run, runs::list_runs))
        .routes(routes!(runs::get_run))
        .routes(routes!(runs::follow_run))
        .routes(routes!(runs::list_workflows))
        .routes(routes!(runs::cancel_run))
        .routes(routes!(runs::retry_run))
        .routes(routes!(reviews::list_reviews))
        .routes(routes!(reviews::get_review))
        .routes(routes!(reviews::decide))
        .routes(routes!(reviews::resolve))
        .routes(routes!(leases::take_leases))
        .routes(routes!(leases::heartbeat))
        .routes(routes!(leases::start_call))
        .routes(routes!(leases::finish_call))
        .routes(routes!(leases::settle))
        .split_for_parts();
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    description.components.get_or_insert_default().add_security_scheme("token", bearer);

    router
        .route("/openapi.json", get(async move || Json(description)))
        .method_not_allowed_fallback(async || {
            Problem::new(StatusCode::METHOD_NOT_ALLOWED, "this path does not take that method")
        })
        .fallback(async || {
            Problem::new(StatusCode::NOT_FOUND, "no such path; see /api/v1/openapi.json")
        })
}
