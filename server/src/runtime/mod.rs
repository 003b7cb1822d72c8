//! The built-in runtime as a worker: it takes leases and journals its calls like any other.

mod catalogue;
mod lease;

use std::sync::Arc;
use std::time::Duration;

pub use catalogue::{Catalogue, FromFile};
use kessai_agents::CancellationToken;
use kessai_engine::Engine;
use tokio::task::JoinSet;

const RUNS_AT_ONCE: usize = 64;
const WAIT: Duration = Duration::from_secs(60);
const RETRY: Duration = Duration::from_secs(1);

/// Works built-in runs until `stop`, then releases those that it has.
///
/// Call [`Engine::stop_waiting`] with `stop`: a request for leases is never dropped, since it may
/// already have taken some.
pub async fn work(engine: Engine, catalogue: Arc<dyn Catalogue>, stop: CancellationToken) {
    let mut runs = JoinSet::new();
    while !stop.is_cancelled() {
        while runs.try_join_next().is_some() {}
        if runs.len() == RUNS_AT_ONCE {
            runs.join_next().await;
            continue;
        }
        match engine.take_built_in_leases(RUNS_AT_ONCE - runs.len(), WAIT).await {
            Ok(leases) => leases.into_iter().for_each(|lease| {
                runs.spawn(lease::work(
                    engine.clone(),
                    catalogue.clone(),
                    lease,
                    stop.child_token(),
                ));
            }),
            Err(error) => {
                tracing::warn!(%error, "cannot take built-in runs; will try again");
                tokio::time::sleep(RETRY).await;
            }
        }
    }
    while runs.join_next().await.is_some() {}
}
