use std::sync::Arc;

use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Method, RequestBuilder, Response, Url};
use serde_json::Value;

use super::{Limits, placeholder, words};
use crate::{BoxError, DefinitionError, OutcomeUnknown, Tool, ToolContext, http};

const MAX_REDIRECTS: usize = 5;

/// An HTTP endpoint as a tool.
///
/// A path segment written as `{name}` takes that argument. The others go in the query of a GET or
/// DELETE, and otherwise in a JSON body.
#[derive(Clone, Default)]
pub struct HttpTool {
    pub method: String,
    pub url: String,
    pub headers: Vec<(String, String)>,
    /// Where a GET may be redirected besides the URL's own origin: `host` or `host:port`.
    pub allow_hosts: Vec<String>,
    pub limits: Limits,
}

struct Endpoint {
    client: Client,
    headers: HeaderMap,
    /// Origins, as text.
    allowed: Vec<String>,
    method: Method,
    url: Url,
    /// For each path segment, the parameter that fills it.
    slots: Vec<Option<String>>,
    limits: Limits,
}

impl HttpTool {
    pub fn into_tool(
        self,
        name: &str,
        description: &str,
        schema: Value,
    ) -> Result<Tool, DefinitionError> {
        let endpoint = Arc::new(Endpoint::new(self, &schema)?);
        let is_read_only = endpoint.method == Method::GET;
        let call = move |arguments, context| endpoint.clone().call(arguments, context);
        Ok(Tool::with_schema(name, description, schema, call).needs_approval(!is_read_only))
    }
}

impl Endpoint {
    fn new(tool: HttpTool, schema: &Value) -> Result<Self, DefinitionError> {
        let invalid = |cause: &str| DefinitionError(cause.into());
        let method = tool.method.to_uppercase();
        if !["GET", "POST", "PUT", "PATCH", "DELETE"].contains(&method.as_str()) {
            return Err(invalid("the method must be GET, POST, PUT, PATCH or DELETE"));
        }
        let url = Url::parse(&tool.url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or_else(|| {
            invalid("the URL must start with http:// or https:// and a fixed host")
        })?;
        if url.authority().contains('{') || url.query().is_some_and(|query| query.contains('{')) {
            return Err(invalid(
                "only a path segment can be a `{name}`; other arguments join the query by themselves",
            ));
        }
        let slots = url.path_segments().into_iter().flatten().map(|segment| {
            let segment = segment.replace("%7B", "{").replace("%7D", "}");
            match placeholder(&segment, schema)? {
                None if segment.contains('{') => {
                    Err(invalid(&format!("`{segment}` is not a whole `{{name}}`")))
                }
                slot => Ok(slot.map(str::to_owned)),
            }
        });
        let slots = slots.collect::<Result<_, DefinitionError>>()?;

        let allowed = tool.allow_hosts.iter().map(|host| {
            let origin = Url::parse(&format!("{}://{host}", url.scheme())).ok();
            let origin = origin
                .filter(|url| url.path() == "/" && !host.contains('*'))
                .map(|url| origin_of(&url));
            origin.ok_or_else(|| invalid(&format!("`{host}` is not a host, or a host and port")))
        });
        let allowed: Vec<_> = allowed.chain([Ok(origin_of(&url))]).collect::<Result<_, _>>()?;
        let client = http::client()
            .timeout(tool.limits.timeout)
            .build()
            .map_err(|error| invalid(&http::describe(error)))?;
        let method = method.parse().expect("one of the five above");
        Ok(Self {
            client,
            headers: headers(&tool.headers)?,
            allowed,
            method,
            url,
            slots,
            limits: tool.limits,
        })
    }

    async fn call(
        self: Arc<Self>,
        arguments: Value,
        context: ToolContext,
    ) -> Result<String, BoxError> {
        let Value::Object(mut arguments) = arguments else {
            return Err("the arguments must be an object".into());
        };
        let mut url = self.url.clone();
        url.set_path("");
        for (fixed, slot) in self.url.path_segments().into_iter().flatten().zip(&self.slots) {
            let Some(name) = slot else {
                url.set_path(&format!("{}/{fixed}", url.path().trim_end_matches('/')));
                continue;
            };
            // Encoding cannot keep `..` from climbing, and many servers decode a slash first.
            let climbs =
                |value: &str| value.split(['/', '\\']).any(|part| matches!(part, "" | "." | ".."));
            match &words(&arguments.remove(name).unwrap_or_default())[..] {
                [value] if !climbs(value) && !value.contains(char::is_control) => {
                    url.path_segments_mut()
                        .expect("an HTTP URL has a path")
                        .pop_if_empty()
                        .push(value);
                }
                _ => return Err(format!("`{name}` cannot be used in a path").into()),
            }
        }

        let mut request = if matches!(self.method, Method::GET | Method::DELETE) {
            for (name, value) in &arguments {
                if self.url.query_pairs().any(|(fixed, _)| fixed == **name) {
                    return Err(format!("`{name}` is fixed by the tool").into());
                }
                url.query_pairs_mut().extend_pairs(words(value).iter().map(|word| (name, word)));
            }
            self.client.request(self.method.clone(), url)
        } else {
            self.client.request(self.method.clone(), url).json(&arguments)
        };
        if let Some(ticket) = context.ticket {
            request = request.header("idempotency-key", ticket);
        }
        let mut response = self.send(request.headers(self.headers.clone())).await?;
        for _ in 0..MAX_REDIRECTS {
            let Some(next) = self.redirect(&response) else { break };
            // The headers are credentials for one origin.
            let headers = if next.origin() == self.url.origin() {
                self.headers.clone()
            } else {
                HeaderMap::new()
            };
            response = self.send(self.client.get(next).headers(headers)).await?;
        }
        self.read(response).await
    }

    async fn send(&self, request: RequestBuilder) -> Result<Response, BoxError> {
        request.send().await.map_err(|error| self.failure(error))
    }

    /// Only a GET is sent on: anything else was approved for this URL alone.
    fn redirect(&self, response: &Response) -> Option<Url> {
        let location = response.headers().get(header::LOCATION)?.to_str().ok()?;
        let next = response.url().join(location).ok()?;
        let is_redirect = self.method == Method::GET && response.status().is_redirection();
        (is_redirect && self.allowed.contains(&origin_of(&next))).then_some(next)
    }

    async fn read(&self, mut response: Response) -> Result<String, BoxError> {
        let (status, mut body) = (response.status(), Vec::new());
        while body.len() <= self.limits.max_output_bytes
            && let Some(chunk) = response.chunk().await.map_err(|error| self.failure(error))?
        {
            body.extend(chunk);
        }
        let text = self.limits.text(&body);
        match status.as_u16() {
            200..300 if text.is_empty() => Ok(format!("HTTP {status}")),
            200..300 => Ok(text),
            // The usual answer to a form that was processed.
            303 if self.method != Method::GET => Ok(format!("HTTP {status}")),
            // So, often, is the first; and a gateway can give up on a server that still acts.
            302 | 502 | 504 if self.method != Method::GET => {
                Err(OutcomeUnknown(format!("HTTP {status}")).into())
            }
            300..400 => {
                Err(format!("HTTP {status}: a redirect that is not allowed, or one too many")
                    .into())
            }
            _ => Err(format!("HTTP {status}: {text}").into()),
        }
    }

    fn failure(&self, error: reqwest::Error) -> BoxError {
        let is_harmless = self.method == Method::GET || error.is_connect();
        let cause = http::describe(error);
        if is_harmless { cause.into() } else { OutcomeUnknown(cause).into() }
    }
}

pub(super) fn headers(pairs: &[(String, String)]) -> Result<HeaderMap, DefinitionError> {
    let headers = pairs.iter().map(|(name, value)| {
        let invalid =
            || DefinitionError(format!("the header `{name}` has characters that a header cannot"));
        let mut value = HeaderValue::from_str(value.trim()).map_err(|_| invalid())?;
        value.set_sensitive(true);
        Ok((name.parse::<HeaderName>().map_err(|_| invalid())?, value))
    });
    headers.collect()
}

fn origin_of(url: &Url) -> String {
    url.origin().ascii_serialization()
}
