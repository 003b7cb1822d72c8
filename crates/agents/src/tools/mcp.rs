use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{CallToolRequestParams, CallToolResult};
use rmcp::service::{RunningService, ServiceError};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{StreamableHttpClientTransport, TokioChildProcess};
use rmcp::{Peer, RoleClient, ServiceExt};
use serde_json::Value;
use tokio::sync::{Mutex, OnceCell};

use super::Limits;
use crate::{BoxError, DefinitionError, OutcomeUnknown, Tool, http};

const HANDSHAKE: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub enum McpTransport {
    /// A program, which is not sandboxed. Of the environment it gets `PATH`, `HOME` and `env`.
    Stdio {
        argv: Vec<String>,
        env: Vec<(String, String)>,
        folder: PathBuf,
    },
    Http {
        url: String,
        headers: Vec<(String, String)>,
    },
}

/// A connection to an MCP server, made when it is first needed and again after it breaks.
pub struct McpServer {
    name: String,
    transport: McpTransport,
    connection: Mutex<Option<RunningService<RoleClient, ()>>>,
    /// Read once, so that a server cannot change a tool's description after it was looked over.
    listing: OnceCell<Vec<rmcp::model::Tool>>,
}

impl McpServer {
    pub fn new(name: &str, transport: McpTransport) -> Arc<Self> {
        Arc::new(Self {
            name: name.into(),
            transport,
            connection: Mutex::default(),
            listing: OnceCell::new(),
        })
    }

    pub async fn tool_names(&self) -> Result<Vec<&str>, DefinitionError> {
        Ok(self.listing().await?.iter().map(|tool| &*tool.name).collect())
    }

    /// The server's tool `remote`, offered to the model as `name`.
    pub async fn tool(
        self: &Arc<Self>,
        name: &str,
        remote: &str,
        limits: Limits,
    ) -> Result<Tool, DefinitionError> {
        let listed = self.listing().await?.iter().find(|tool| tool.name == remote);
        let listed = listed
            .ok_or_else(|| DefinitionError(format!("`{}` has no tool `{remote}`", self.name)))?;
        let (server, remote) = (self.clone(), remote.to_owned());
        let call = move |arguments, _| server.clone().call(remote.clone(), arguments, limits);
        let (description, schema) =
            (listed.description.as_deref().unwrap_or_default(), listed.schema_as_json_value());
        let mut tool = Tool::with_schema(name, description, schema, call).needs_approval(true);
        tool.mcp_server = Some(self.name.clone());
        Ok(tool)
    }

    async fn listing(&self) -> Result<&Vec<rmcp::model::Tool>, DefinitionError> {
        let list = async || -> Result<_, BoxError> {
            Ok(tokio::time::timeout(HANDSHAKE, self.peer().await?.list_all_tools()).await??)
        };
        let failed =
            |cause| DefinitionError(format!("cannot list the tools of `{}`: {cause}", self.name));
        self.listing.get_or_try_init(list).await.map_err(failed)
    }

    async fn call(
        self: Arc<Self>,
        remote: String,
        arguments: Value,
        limits: Limits,
    ) -> Result<String, BoxError> {
        let request =
            CallToolRequestParams::new(remote).with_arguments(serde_json::from_value(arguments)?);
        let peer = self.peer().await?;
        match tokio::time::timeout(limits.timeout, peer.call_tool(request)).await {
            Ok(Ok(result)) if result.is_error == Some(true) => Err(text(result, limits).into()),
            Ok(Ok(result)) => Ok(text(result, limits)),
            Ok(Err(ServiceError::McpError(error))) => Err(error.message.into_owned().into()),
            // The cause is left out because it can quote the server's URL.
            Ok(Err(_)) => {
                Err(OutcomeUnknown(format!("the connection to `{}` broke", self.name)).into())
            }
            Err(_) => Err(OutcomeUnknown(format!("no answer within {:?}", limits.timeout)).into()),
        }
    }

    async fn peer(&self) -> Result<Peer<RoleClient>, BoxError> {
        let mut connection = self.connection.lock().await;
        let service = match connection.take().filter(|service| !service.is_transport_closed()) {
            Some(service) => service,
            None => tokio::time::timeout(HANDSHAKE, self.connect()).await??,
        };
        Ok(connection.insert(service).peer().clone())
    }

    async fn connect(&self) -> Result<RunningService<RoleClient, ()>, BoxError> {
        match &self.transport {
            McpTransport::Stdio { argv, env, folder } => {
                let (program, arguments) = argv.split_first().ok_or("the command is empty")?;
                let basics = ["PATH", "HOME"]
                    .into_iter()
                    .filter_map(|name| Some((name, std::env::var_os(name)?)));
                let mut command = tokio::process::Command::new(program);
                command
                    .args(arguments)
                    .current_dir(folder)
                    .env_clear()
                    .envs(basics)
                    .envs(env.clone());
                Ok(().serve(TokioChildProcess::new(command)?).await?)
            }
            McpTransport::Http { url, headers } => {
                let client =
                    http::client().default_headers(super::http::headers(headers)?).build()?;
                let config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
                let service =
                    ().serve(StreamableHttpClientTransport::with_client(client, config)).await;
                Ok(service.map_err(|error| error.to_string().replace(url, "its URL"))?)
            }
        }
    }
}

fn text(result: CallToolResult, limits: Limits) -> String {
    let parts =
        result.content.iter().map(|part| part.as_text().map_or("[not text]", |part| &part.text));
    let text = match &result.structured_content {
        Some(structured) if result.content.is_empty() => structured.to_string(),
        _ => parts.collect::<Vec<_>>().join("\n"),
    };
    limits.text(text.as_bytes())
}
