use axum::Router;
use axum::extract::State;
use axum::http::{HeaderValue, StatusCode, header};
use axum::routing::get;
use kessai_engine::Engine;
use tower_http::catch_panic::CatchPanicLayer;
use tower_http::set_header::SetResponseHeaderLayer;

use crate::{api, web};

/// Everything that Kessai serves. `https` says that browsers reach it through a TLS proxy.
///
/// Serve it with the peer's `SocketAddr` as its connect info, which sign-in throttling needs.
pub fn router(engine: Engine, https: bool) -> Router {
    let defaults = [
        // Pages replace this with a policy that admits their own script and style.
        (header::CONTENT_SECURITY_POLICY, "default-src 'none'; frame-ancestors 'none'"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    let router = Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(readiness))
        .nest("/api/v1", api::router())
        .with_state(engine.clone())
        .merge(web::router(engine, https))
        .layer(CatchPanicLayer::new());
    defaults.into_iter().fold(router, |router, (name, value)| {
        router.layer(SetResponseHeaderLayer::if_not_present(name, HeaderValue::from_static(value)))
    })
}

async fn readiness(State(engine): State<Engine>) -> (StatusCode, &'static str) {
    match engine.ping().await {
        Ok(()) => (StatusCode::OK, "ok\n"),
        Err(_) => (StatusCode::SERVICE_UNAVAILABLE, "the database does not answer\n"),
    }
}
