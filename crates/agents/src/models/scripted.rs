use std::sync::Arc;

use async_trait::async_trait;

use super::{Model, ModelError, ModelRequest, OnText, Reply};

/// A function that stands in for a model, in tests and demonstrations.
#[derive(Clone)]
pub struct Scripted(Arc<dyn Fn(ModelRequest<'_>) -> Reply + Send + Sync>);

impl Scripted {
    pub fn new(script: impl Fn(ModelRequest<'_>) -> Reply + Send + Sync + 'static) -> Self {
        Self(Arc::new(script))
    }
}

#[async_trait]
impl Model for Scripted {
    async fn respond(
        &self,
        request: ModelRequest<'_>,
        on_text: OnText<'_>,
    ) -> Result<Reply, ModelError> {
        let reply = (self.0)(request);
        reply.text.split_inclusive(' ').for_each(on_text);
        Ok(reply)
    }
}
