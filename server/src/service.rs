//! A server's life: listening, working, and stopping without losing anything.

use std::io::IsTerminal;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::serve::ListenerExt;
use kessai_agents::CancellationToken;
use kessai_engine::Engine;
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tracing_subscriber::EnvFilter;

use crate::runtime::{self, Catalogue};

/// How long requests and tools that are in flight get to finish at shutdown.
const DRAIN: Duration = Duration::from_secs(30);

pub struct Service {
    engine: Engine,
    listener: TcpListener,
    catalogue: Option<Arc<dyn Catalogue>>,
    stop: CancellationToken,
    /// Where it listens.
    pub url: String,
}

impl Service {
    /// Does all that can fail, so that the caller can then say that Kessai is up.
    pub async fn prepare(
        engine: &Engine,
        listen: &str,
        catalogue: Option<Arc<dyn Catalogue>>,
    ) -> Result<Self> {
        engine.unlock().await?;
        if let Some(catalogue) = &catalogue {
            engine.offer_built_ins(catalogue.offered()).await?;
        }
        let listener = TcpListener::bind(listen)
            .await
            .with_context(|| format!("cannot listen on {listen}"))?;
        let url = format!("http://{}", listener.local_addr()?);
        Ok(Self { engine: engine.clone(), listener, catalogue, stop: on_stop_signal()?, url })
    }

    /// Serves until SIGINT or SIGTERM. `https` says that browsers come through a TLS proxy.
    pub async fn run(self, https: bool) {
        let Self { engine, listener, catalogue, stop, .. } = self;
        let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
        let router = crate::router(engine.clone(), https)
            .into_make_service_with_connect_info::<SocketAddr>();
        let server =
            axum::serve(listener, router).with_graceful_shutdown(stop.clone().cancelled_owned());

        let mut tasks = JoinSet::new();
        // It handles each connection's errors itself, and so never fails.
        tasks.spawn(async { server.await.unwrap_or_default() });
        let watcher = engine.clone();
        tasks.spawn(async move { watcher.keep_watch().await });
        if let Some(catalogue) = catalogue {
            tasks.spawn(runtime::work(engine.clone(), catalogue, stop.clone()));
        }

        stop.cancelled().await;
        engine.stop_waiting();
        if tokio::time::timeout(DRAIN, tasks.join_all()).await.is_err() {
            tracing::warn!("stopping with work still in flight");
        }
    }
}

pub fn start_logging() {
    // A stale cookie is routine, and the model client would log replies that no guardrail has seen.
    let quiet = || EnvFilter::new("warn,kessai=info,tower_sessions_core=error,async_openai=off");
    tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::try_from_env("KESSAI_LOG").unwrap_or_else(|_| quiet()))
        .with_ansi(std::io::stderr().is_terminal())
        .with_writer(std::io::stderr)
        .init();
}

fn on_stop_signal() -> Result<CancellationToken> {
    #[cfg(unix)]
    let signal = {
        use tokio::signal::unix::{SignalKind, signal};
        let (mut interrupt, mut terminate) =
            (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        async move {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
        }
    };
    #[cfg(not(unix))]
    let signal = tokio::signal::ctrl_c();

    let stop = CancellationToken::new();
    let stopper = stop.clone();
    tokio::spawn(async move {
        let _ = signal.await;
        stopper.cancel();
    });
    Ok(stop)
}
