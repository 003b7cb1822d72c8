use std::io::IsTerminal;
use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use axum::http::Uri;
use axum::serve::ListenerExt;
use clap::Args;
use kessai_engine::{Config, Engine};
use tokio::net::TcpListener;
use tracing_subscriber::EnvFilter;

/// How long requests in flight get to finish at shutdown.
const DRAIN: Duration = Duration::from_secs(10);

#[derive(Args)]
pub struct Serve {
    /// The address to listen on
    #[arg(long, env = "KESSAI_LISTEN", default_value = "127.0.0.1:3000", value_name = "ADDRESS")]
    listen: String,
    /// Where browsers reach Kessai, if through a proxy. With https, cookies are marked Secure
    #[arg(long, env = "KESSAI_PUBLIC_URL", value_parser = origin, value_name = "URL")]
    public_url: Option<String>,
    /// How long a call waits for a decision before it is rejected [default: 24h]
    #[arg(long, env = "KESSAI_DEADLINE", value_parser = duration, value_name = "TIME")]
    deadline: Option<Duration>,
    /// How long a worker may be silent before its run is taken back [default: 30s]
    #[arg(long, env = "KESSAI_LEASE_TTL", value_parser = duration, value_name = "TIME")]
    lease_ttl: Option<Duration>,
    /// How many leases may lapse or be released before a run is stuck [default: 8]
    #[arg(long, env = "KESSAI_MAX_ATTEMPTS", value_parser = clap::value_parser!(u32).range(1..), value_name = "COUNT")]
    max_attempts: Option<u32>,
}

impl Serve {
    pub async fn run(self, defaults: Config) -> Result<()> {
        start_logging();
        let engine = Engine::open(Config {
            deadline: self.deadline.unwrap_or(defaults.deadline),
            lease_ttl: self.lease_ttl.unwrap_or(defaults.lease_ttl),
            max_attempts: self.max_attempts.unwrap_or(defaults.max_attempts),
            ..defaults
        })
        .await?;
        engine.unlock().await?;
        let listener = TcpListener::bind(&self.listen)
            .await
            .with_context(|| format!("cannot listen on {}", self.listen))?;
        let local = format!("http://{}", listener.local_addr()?);
        let url = self.public_url.as_ref().unwrap_or(&local);
        let router = crate::router(engine.clone(), url.starts_with("https:"));
        let stop = stop_signal()?;

        let setup = engine.new_setup_link().await?.map(|secret| {
            format!("\nCreate the first admin with this one-time link: {url}/setup?token={secret}")
        });
        println!("Kessai is listening on {local}{}", setup.unwrap_or_default());

        let (stopping, stopped) = tokio::sync::oneshot::channel();
        let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
        let server =
            axum::serve(listener, router.into_make_service_with_connect_info::<SocketAddr>())
                .with_graceful_shutdown(async { stopped.await.unwrap_or_default() });
        let server = tokio::spawn(server.into_future());
        let watcher = engine.clone();
        tokio::spawn(async move { watcher.keep_watch().await });

        stop.await;
        engine.stop_waiting();
        let _ = stopping.send(());
        if tokio::time::timeout(DRAIN, server).await.is_err() {
            tracing::warn!("stopping with requests still in flight");
        }
        Ok(())
    }
}

fn start_logging() {
    // A stale cookie is routine, but the session library warns of each.
    let quiet = || EnvFilter::new("warn,kessai=info,tower_sessions_core=error");
    tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::try_from_env("KESSAI_LOG").unwrap_or_else(|_| quiet()))
        .with_ansi(std::io::stderr().is_terminal())
        .with_writer(std::io::stderr)
        .init();
}

#[cfg(unix)]
fn stop_signal() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> Result<impl Future<Output = ()>> {
    Ok(async { tokio::signal::ctrl_c().await.unwrap_or_default() })
}

fn duration(text: &str) -> Result<Duration> {
    let span: jiff::Span = text.parse().context("expected a time such as 90s, 2h or 7d")?;
    let duration =
        Duration::try_from(span.to_duration(jiff::SpanRelativeTo::days_are_24_hours())?)?;
    ensure!(duration >= Duration::from_secs(1), "must be at least 1s");
    Ok(duration)
}

fn origin(text: &str) -> Result<String> {
    let url: Uri = text.parse()?;
    match (url.scheme_str(), url.authority(), url.path(), url.query()) {
        (Some(scheme @ ("http" | "https")), Some(host), "/", None) => {
            Ok(format!("{scheme}://{host}"))
        }
        _ => anyhow::bail!("expected a URL without a path, such as https://kessai.example.com"),
    }
}
