//! What browsers talk to: pages, server functions and assets.

mod assets;
mod sessions;
mod shell;

use std::sync::LazyLock;

use axum::Router;
use axum::extract::{Path, Request, State};
use axum::response::Response;
use axum::routing::{MethodFilter, get, on};
use kessai_app::App;
use kessai_engine::{Engine, Error};
use kessai_model::RunId;
use leptos::prelude::provide_context;
use leptos::server_fn::axum::server_fn_paths;
use leptos_axum::{
    generate_route_list, handle_server_fns_with_context, render_app_async_with_context,
};
use tower_http::compression::{CompressionLayer, CompressionLevel};
use tower_http::csrf::CsrfLayer;
use tower_http::limit::RequestBodyLimitLayer;
use tower_sessions::Session;

use crate::api::Problem;
use crate::events::{self, Credential};

const FORM_BYTES: usize = 1024 * 1024;

/// Listing routes suppresses resources across the process while it lasts, so it is done once.
static PAGES: LazyLock<Vec<String>> =
    LazyLock::new(|| generate_route_list(App).iter().map(|page| page.path().to_owned()).collect());

pub fn router(engine: Engine, https: bool) -> Router {
    let context = {
        let engine = engine.clone();
        move || provide_context(engine.clone())
    };
    // Each page is sent whole, so it can be read and acted on before any script arrives.
    let render = render_app_async_with_context(context.clone(), shell::shell);
    let render = move |request: Request| render(request);
    let call = move |request: Request| handle_server_fns_with_context(context.clone(), request);

    let mut router = Router::new().fallback_service(get(render.clone()));
    for page in PAGES.iter() {
        router = router.route(page, get(render.clone()));
    }
    for (path, method) in server_fn_paths() {
        let method = MethodFilter::try_from(method).expect("server functions use GET or POST");
        router = router.route(path, on(method, call.clone()));
    }
    router
        .route("/ui/runs/{id}/events", get(follow_run).with_state(engine.clone()))
        .route("/ui/events", get(follow_desk).with_state(engine.clone()))
        .layer(sessions::layer(engine, https))
        .layer(CsrfLayer::new())
        .layer(RequestBodyLimitLayer::new(FORM_BYTES))
        .layer(CompressionLayer::new().quality(CompressionLevel::Fastest))
        .merge(assets::router())
}

async fn follow_run(
    State(engine): State<Engine>,
    session: Session,
    Path(id): Path<RunId>,
) -> Result<Response, Problem> {
    Ok(events::respond(engine, credential(&session)?, id).await?)
}

async fn follow_desk(State(engine): State<Engine>, session: Session) -> Result<Response, Problem> {
    Ok(events::respond_with_changes(engine, credential(&session)?).await?)
}

fn credential(session: &Session) -> Result<Credential, Error> {
    Ok(Credential::Session(session.id().ok_or(Error::Unauthenticated)?.to_string()))
}
