use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use kessai_model::Stage;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{BoxError, Item};

type Check = Arc<dyn Fn(Subject) -> BoxFuture<'static, Result<Finding, BoxError>> + Send + Sync>;

/// What a guardrail is asked about.
#[derive(Clone, Debug)]
pub struct Subject {
    pub stage: Stage,
    /// The input, the final output, a call's arguments, or what a tool returned.
    pub text: String,
    pub agent: String,
    /// These three are set for a tool's guardrails.
    pub tool: Option<String>,
    pub call_id: Option<String>,
    pub arguments: Option<Arc<Value>>,
    pub history: Arc<Vec<Item>>,
    pub context: Arc<Value>,
}

/// What a guardrail found. Where its stage has no use for a rejection or a replacement, it trips.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub(crate) verdict: Verdict,
    pub(crate) info: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Verdict {
    Allow,
    Trip,
    Reject(String),
    Replace(String),
}

impl Finding {
    pub fn allow() -> Self {
        Self::trip_if(false)
    }

    pub fn trip() -> Self {
        Self::trip_if(true)
    }

    pub fn trip_if(tripped: bool) -> Self {
        Self { verdict: if tripped { Verdict::Trip } else { Verdict::Allow }, info: Value::Null }
    }

    /// For a tool's guardrails: the model gets this message in place of the tool's result.
    pub fn reject(message: impl Into<String>) -> Self {
        Self { verdict: Verdict::Reject(message.into()), info: Value::Null }
    }

    /// Swaps a final output, a tool's result or, in a blocking guardrail, the input.
    pub fn replace(text: impl Into<String>) -> Self {
        Self { verdict: Verdict::Replace(text.into()), info: Value::Null }
    }

    /// Its `outputInfo`: the evidence that reviewers see.
    pub fn info(self, info: impl Serialize) -> Self {
        let info = serde_json::to_value(info).unwrap_or_else(|error| error.to_string().into());
        Self { info, ..self }
    }
}

/// What follows when a guardrail trips.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum OnTrip {
    /// The run ends with a [`crate::Tripwire`].
    #[default]
    Block,
    /// The run pauses, and a person decides whether to release what was checked.
    Review,
    /// For a tool's guardrails: the model gets this message, and goes on.
    Reject(String),
}

/// A check that can be attached to an agent's input or output, or to a tool's.
#[derive(Clone)]
pub struct Guardrail {
    pub(crate) name: String,
    pub(crate) on_trip: OnTrip,
    pub(crate) is_blocking: bool,
    /// It is quick, and only ever replaces text.
    pub(crate) redacts: bool,
    timeout: Duration,
    check: Check,
}

impl Guardrail {
    pub fn new<F>(
        name: impl Into<String>,
        check: impl Fn(Subject) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<Finding, BoxError>> + Send + 'static,
    {
        Self {
            name: name.into(),
            on_trip: OnTrip::Block,
            is_blocking: false,
            redacts: false,
            timeout: Duration::from_secs(60),
            check: Arc::new(move |subject| check(subject).boxed()),
        }
    }

    /// Checks arguments or structured output as a `T`. Text that is not one trips.
    pub fn typed<T, F>(
        name: impl Into<String>,
        check: impl Fn(T, Subject) -> F + Send + Sync + 'static,
    ) -> Self
    where
        T: DeserializeOwned,
        F: Future<Output = Result<Finding, BoxError>> + Send + 'static,
    {
        Self::new(name, move |subject| {
            // The parser's own message may quote the text, which is not released yet.
            let value =
                serde_json::from_str(&subject.text).map_err(|_| "the text has the wrong shape");
            let checking = value.map(|value| check(value, subject));
            async move { checking?.await }
        })
    }

    pub fn on_trip(self, on_trip: OnTrip) -> Self {
        Self { on_trip, ..self }
    }

    /// As an input guardrail, finishes before the model is called instead of running beside it.
    pub fn blocking(self) -> Self {
        Self { is_blocking: true, ..self }
    }

    /// A minute by default.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// A check that fails, panics or takes too long has tripped.
    pub(crate) async fn find(&self, subject: Subject) -> Finding {
        let check = AssertUnwindSafe(async { (self.check)(subject).await }).catch_unwind();
        let error = match tokio::time::timeout(self.timeout, check).await {
            Ok(Ok(Ok(finding))) => return finding,
            Ok(Ok(Err(error))) => error.to_string(),
            Ok(Err(_)) => "the check panicked".into(),
            Err(_) => format!("no answer within {:?}", self.timeout),
        };
        Finding::trip().info(json!({ "error": error }))
    }
}
