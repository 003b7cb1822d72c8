use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;

use super::guardrails::{Guardrails, condition};
use super::mistake::{Mistake, Result, find, nearest, refuse_unused};
use super::spec::{FileSpec, McpServerSpec, Name, ToolSpec};
use super::{WorkflowFile, environment};
use crate::Tool;
use crate::tool::Action;
use crate::tools::{CommandTool, HttpTool, Limits, McpServer, McpTransport};

pub type Tools = BTreeMap<Name, Tool>;
type Servers = BTreeMap<Name, Arc<McpServer>>;

pub async fn build(file: &WorkflowFile, spec: &FileSpec, guardrails: &Guardrails) -> Result<Tools> {
    let mut servers = Servers::new();
    for (name, server) in &spec.mcp_servers {
        servers
            .insert(name.clone(), McpServer::new(name.get_ref(), transport(file, name, server)?));
    }
    let mut tools = Tools::new();
    for (name, declared) in &spec.tools {
        let mut tool = bare_tool(file, spec, &servers, name, declared).await?;
        tool.schema.check().map_err(|error| {
            let mistake = declared
                .parameters
                .as_ref()
                .map_or(Mistake::at(name, &error), |at| Mistake::at(at, &error));
            mistake.hint(
                "`parameters` is a JSON Schema, whose types are in lower case, such as \"string\"",
            )
        })?;
        for name in &declared.input_guardrails {
            tool = tool.input_guardrail(find("guardrail", name, guardrails)?.clone());
        }
        for name in &declared.output_guardrails {
            tool = tool.output_guardrail(find("guardrail", name, guardrails)?.clone());
        }
        tools.insert(name.clone(), with_approval(tool, declared)?);
    }
    for (name, declared) in &spec.tools {
        if let Some(source) = &declared.before {
            let tool = with_before(tools[name].clone(), source, find("tool", source, &tools)?)?;
            tools.insert(name.clone(), tool);
        }
    }
    Ok(tools)
}

async fn bare_tool(
    file: &WorkflowFile,
    all: &FileSpec,
    servers: &Servers,
    name: &Name,
    spec: &ToolSpec,
) -> Result<Tool> {
    let usual = Limits::default();
    let limits = Limits {
        timeout: spec.timeout.map_or(usual.timeout, |timeout| timeout.0),
        max_output_bytes: spec.max_output_bytes.map_or(usual.max_output_bytes, Into::into),
    };
    let (label, description) = (name.get_ref(), spec.description.as_deref().unwrap_or_default());
    let mut schema = spec.parameters.clone().map(toml::Spanned::into_inner).unwrap_or_default();
    check_parameters(spec)?;
    schema.entry("type").or_insert("object".into());
    schema.entry("properties").or_insert(serde_json::json!({}));
    // Otherwise a model could add fields to a request that nobody declared.
    schema.entry("additionalProperties").or_insert(false.into());

    match (&spec.http, &spec.command, &spec.mcp, &spec.agent) {
        (Some(place), None, None, None) => {
            let http = place.get_ref();
            let tool = HttpTool {
                method: http.method.clone().unwrap_or("GET".into()),
                url: http.url.clone(),
                headers: http
                    .headers
                    .clone()
                    .into_iter()
                    .chain(from_environment(&http.headers_env)?)
                    .collect(),
                allow_hosts: http.allow_hosts.clone(),
                limits,
            };
            tool.into_tool(label, description, schema.into())
                .map_err(|error| Mistake::at(place, error).secret())
        }
        (None, Some(place), None, None) => {
            let folder = place
                .get_ref()
                .folder
                .as_ref()
                .map(|folder| own_folder(file, folder))
                .transpose()?;
            let tool = CommandTool {
                argv: place.get_ref().argv.clone(),
                folder,
                private: file.private_paths().collect(),
                limits,
            };
            tool.into_tool(label, description, schema.into())
                .await
                .map_err(|error| Mistake::at(place, error))
        }
        (None, None, Some(mcp), None) => {
            refuse_unused(name, &[("parameters", spec.parameters.is_some())], "on an MCP tool")?;
            let (server, remote) =
                (find("MCP server", &mcp.server, servers)?, mcp.tool.as_ref().unwrap_or(name));
            let names =
                server.tool_names().await.map_err(|error| Mistake::at(&mcp.server, error))?;
            let mut tool = server.tool(label, remote.get_ref(), limits).await.map_err(|error| {
                let hint = nearest(remote.get_ref(), names.iter().copied());
                Mistake::at(remote, error)
                    .hint(hint.unwrap_or(format!("it has {}", names.join(", "))))
            })?;
            tool.description = spec.description.clone().unwrap_or(tool.description);
            Ok(tool)
        }
        (None, None, None, Some(agent)) => {
            let unused = [
                ("parameters", spec.parameters.is_some()),
                ("timeout", spec.timeout.is_some()),
                ("max_output_bytes", spec.max_output_bytes.is_some()),
            ];
            refuse_unused(name, &unused, "on an agent used as a tool")?;
            let usual = &find("agent", agent, &all.agents)?.description;
            Ok(Tool::agent(label, spec.description.as_ref().unwrap_or(usual), agent.get_ref()))
        }
        _ => Err(Mistake::at(name, format!("it is not clear what `{name}` does"))
            .hint("give exactly one of `http`, `command`, `mcp` and `agent`")),
    }
}

/// JSON Schema ignores what it does not know, so these mistakes would show only in use.
fn check_parameters(spec: &ToolSpec) -> Result<()> {
    const KEYWORDS: &str = "type properties required additionalProperties patternProperties description \
        title allOf anyOf oneOf not if then else dependentRequired minProperties maxProperties";

    let Some(place) = &spec.parameters else { return Ok(()) };
    let schema = place.get_ref();
    if let Some(key) = schema
        .keys()
        .find(|key| !key.starts_with('$') && !KEYWORDS.split(' ').any(|known| known == *key))
    {
        let hint = nearest(key, KEYWORDS.split(' '))
            .unwrap_or(format!("did you mean `parameters.properties.{key}`?"));
        return Err(Mistake::at(place, format!("`{key}` is not a keyword of an object's schema"))
            .hint(hint));
    }
    let declared = || {
        schema
            .get("properties")
            .and_then(Value::as_object)
            .into_iter()
            .flat_map(|fields| fields.keys())
    };
    let required = schema
        .get("required")
        .and_then(Value::as_array)
        .into_iter()
        .flatten()
        .filter_map(Value::as_str);
    match required.into_iter().find(|name| !declared().any(|known| known == name)) {
        Some(name) => {
            Err(Mistake::at(place, format!("`{name}` is required, but is not a parameter")).hint(
                nearest(name, declared().map(String::as_str))
                    .unwrap_or("add it to `properties`".into()),
            ))
        }
        None => Ok(()),
    }
}

fn with_approval(tool: Tool, spec: &ToolSpec) -> Result<Tool> {
    let Some(place) = &spec.needs_approval else { return Ok(tool) };
    match place.get_ref() {
        Value::Bool(always) => Ok(tool.needs_approval(*always)),
        Value::String(source) => {
            let (condition, name) =
                (condition(&Name::new(place.span(), source.clone()))?, tool.name.clone());
            Ok(tool.needs_approval_when(move |arguments: Value, call| {
                condition.asks_approval(&name, &arguments, call)
            }))
        }
        _ => Err(Mistake::at(place, "expected true, false or a condition")
            .hint("such as 'args.amount > 100'")),
    }
}

/// `source` runs with no decision and no guardrail, so it must need neither.
fn with_before(tool: Tool, place: &Name, source: &Tool) -> Result<Tool> {
    let is_unchecked = source.approval.is_none()
        && source.input_guardrails.is_empty()
        && source.output_guardrails.is_empty();
    let (Action::Function(fetch), true) = (source.action.clone(), is_unchecked) else {
        return Err(Mistake::at(place, format!("`{place}` cannot be run to fetch a record")).hint(
            "name an HTTP, command or MCP tool that needs no approval and has no guardrails",
        ));
    };
    let source = source.clone();
    Ok(tool.before(move |mut arguments: serde_json::Map<String, Value>, call| {
        arguments.retain(|name, _| source.schema.json["properties"].get(name).is_some());
        let fetching = source
            .read_arguments(&Value::from(arguments).to_string())
            .map(|arguments| fetch(arguments, call));
        async move {
            let text = crate::tool::text_of(fetching?.await?);
            Ok(serde_json::from_str(&text).unwrap_or(Value::String(text)))
        }
    }))
}

fn own_folder(file: &WorkflowFile, place: &Name) -> Result<PathBuf> {
    let folder = file.folder().join(place.get_ref()).canonicalize().map_err(|error| {
        Mistake::at(place, format!("cannot use this folder: {error}"))
            .hint("create it; it is relative to this file")
    })?;
    let mut private = file.private_paths().filter_map(|path| path.canonicalize().ok());
    match private.find(|path| path.starts_with(&folder)) {
        Some(path) => {
            Err(Mistake::at(place, format!("a command could read and change {}", path.display()))
                .hint("give it a folder of its own"))
        }
        None => Ok(folder),
    }
}

fn transport(file: &WorkflowFile, name: &Name, spec: &McpServerSpec) -> Result<McpTransport> {
    match (&spec.argv, &spec.url) {
        (Some(argv), None) => {
            refuse_unused(name, &[("headers_env", !spec.headers_env.is_empty())], "with `argv`")?;
            let env =
                spec.pass_env.iter().map(|name| Ok((name.get_ref().clone(), environment(name)?)));
            Ok(McpTransport::Stdio {
                argv: argv.clone(),
                env: env.collect::<Result<_>>()?,
                folder: file.folder(),
            })
        }
        (None, Some(url)) => {
            refuse_unused(name, &[("pass_env", !spec.pass_env.is_empty())], "with `url`")?;
            Ok(McpTransport::Http {
                url: url.clone(),
                headers: from_environment(&spec.headers_env)?,
            })
        }
        _ => Err(Mistake::at(name, format!("it is not clear how to reach `{name}`"))
            .hint("give `argv` for a program, or `url` for streamable HTTP")),
    }
}

fn from_environment(headers: &BTreeMap<String, Name>) -> Result<Vec<(String, String)>> {
    headers.iter().map(|(header, variable)| Ok((header.clone(), environment(variable)?))).collect()
}
