use std::time::Duration;

use async_openai::Client;
use async_openai::config::OpenAIConfig;
use async_openai::error::OpenAIError;
use async_trait::async_trait;
use reqwest::{StatusCode, Url};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Model, ModelError, ModelRequest, OnText, Reply, chat, responses};
use crate::{DefinitionError, http};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Api {
    Responses,
    /// Chat Completions, which Ollama, vLLM and llama.cpp also speak.
    Chat,
}

#[derive(Clone)]
pub struct OpenAiConfig {
    pub api: Api,
    pub model: String,
    pub base_url: String,
    /// Never taken from the environment, so that no key goes to a server that it was not meant for.
    pub api_key: Option<String>,
    /// For a whole reply, retries included.
    pub timeout: Duration,
    /// Added to each request, such as `temperature`.
    pub settings: Map<String, Value>,
}

impl OpenAiConfig {
    pub fn new(api: Api, model: impl Into<String>) -> Self {
        let (base_url, timeout) = ("https://api.openai.com/v1".into(), Duration::from_secs(300));
        Self { api, model: model.into(), base_url, api_key: None, timeout, settings: Map::new() }
    }
}

/// A model behind OpenAI's API or one like it. Replies are streamed. A request that meets a 429, a
/// 5xx or no connection is repeated up to three times, after `Retry-After` if there is one.
#[derive(Clone)]
pub struct OpenAi {
    client: Client<OpenAIConfig>,
    config: OpenAiConfig,
}

impl OpenAi {
    pub fn new(mut config: OpenAiConfig) -> Result<Self, DefinitionError> {
        if !Url::parse(&config.base_url).is_ok_and(|url| matches!(url.scheme(), "http" | "https")) {
            return Err(DefinitionError("the base URL must start with http:// or https://".into()));
        }
        let key = config.api_key.take().unwrap_or_else(|| "none".into());
        if !key.trim().bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(DefinitionError("the API key has characters that a header cannot".into()));
        }
        let endpoint = OpenAIConfig::new()
            .with_api_base(config.base_url.trim_end_matches('/'))
            .with_api_key(key.trim())
            .with_org_id("")
            .with_project_id("");
        let http =
            http::client().build().map_err(|error| DefinitionError(http::describe(error)))?;
        Ok(Self { client: Client::build(http, endpoint), config })
    }

    async fn exchange(
        &self,
        request: ModelRequest<'_>,
        on_text: OnText<'_>,
    ) -> Result<Reply, ModelError> {
        let mut body = self.config.settings.clone();
        body.insert("model".into(), self.config.model.clone().into());
        body.insert("stream".into(), true.into());
        match self.config.api {
            Api::Responses => {
                responses::fill(&mut body, request);
                responses::read(self.client.responses().create_stream_byot(body).await?, on_text)
                    .await
            }
            Api::Chat => {
                chat::fill(&mut body, request);
                chat::read(self.client.chat().create_stream_byot(body).await?, on_text).await
            }
        }
    }
}

#[async_trait]
impl Model for OpenAi {
    async fn respond(
        &self,
        request: ModelRequest<'_>,
        on_text: OnText<'_>,
    ) -> Result<Reply, ModelError> {
        let timeout = self.config.timeout;
        let late = |_| ModelError::Unavailable(format!("no whole reply within {timeout:?}"));
        tokio::time::timeout(timeout, self.exchange(request, on_text)).await.map_err(late)?
    }
}

impl From<OpenAIError> for ModelError {
    fn from(error: OpenAIError) -> Self {
        match error {
            OpenAIError::ApiError(response) => {
                let status = response.status_code;
                let cause = format!("{status}: {:.300}", response.api_error.message);
                // With a wrong key or a spent quota the run is sound, so it is kept for later.
                let is_about_request = matches!(
                    status,
                    StatusCode::BAD_REQUEST
                        | StatusCode::PAYLOAD_TOO_LARGE
                        | StatusCode::UNPROCESSABLE_ENTITY
                );
                if is_about_request { Self::Refused(cause) } else { Self::Unavailable(cause) }
            }
            OpenAIError::Reqwest(error) => Self::Unavailable(http::describe(error)),
            // The content is left out: it may be text that no guardrail has seen.
            OpenAIError::JSONDeserialize(..) => Self::Unavailable(
                "the server's answer is not in the API's format; check the base URL".into(),
            ),
            other => Self::Unavailable(other.to_string()),
        }
    }
}

pub(super) fn cut_short() -> ModelError {
    ModelError::Unavailable("the reply was cut short".into())
}
