//! A fresh installation for each test, and shorthand for its operations.

use std::time::Duration;

use kessai_engine::{
    Actor, AuditEntry, ChainVerifier, Config, Conflict, Engine, Error, Result, TokenHolder,
};
use kessai_model::{Execution, Lease, Review, Role, Run, StartAnswer};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sqlx::{AssertSqlSafe, Connection, PgConnection, SqliteConnection};
use tempfile::TempDir;

macro_rules! on_both_databases {
    ($(async fn $name:ident($desk:ident) $body:block)+) => {$(
        mod $name {
            use super::*;

            async fn test($desk: &mut Desk) $body

            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn sqlite() {
                let mut desk = Desk::open(None).await;
                test(&mut desk).await;
                desk.check_audit_chain().await;
            }

            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn postgres() {
                let mut desk = Desk::open(Some(crate::postgres::new_database().await)).await;
                test(&mut desk).await;
                desk.check_audit_chain().await;
            }
        }
    )+};
}

pub const PASSWORD: &str = "a long enough password";
pub const ARGUMENTS: &str = r#"{"order":"A-1","amount":100}"#;
pub const TTL: Duration = Duration::from_secs(600);
pub const DAY: Duration = Duration::from_secs(24 * 60 * 60);

pub struct Desk {
    pub engine: Engine,
    pub config: Config,
    pub agent: Actor,
    pub reviewer: Actor,
    _data: TempDir,
}

pub fn request<T: DeserializeOwned>(body: Value) -> T {
    serde_json::from_str(&body.to_string()).unwrap()
}

pub fn sdk_state(name: &str) -> String {
    let states = concat!(env!("CARGO_MANIFEST_DIR"), "/../runstate/tests/states");
    std::fs::read_to_string(format!("{states}/{name}.json")).unwrap()
}

/// An opaque pause with one refund, and with these fields changed.
pub fn pause(changes: Value) -> Value {
    let calls = json!([{ "tool": "refund", "arguments": ARGUMENTS }]);
    let mut body = json!({ "format": "opaque", "state": "saved", "calls": calls });
    body.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    body
}

#[track_caller]
pub fn conflict<T: std::fmt::Debug>(outcome: Result<T>) -> Conflict {
    match outcome {
        Err(Error::Conflict(conflict)) => conflict,
        other => panic!("expected a conflict, got {other:?}"),
    }
}

/// The text of an [`Error::Invalid`], which starts with its field.
#[track_caller]
pub fn invalid<T: std::fmt::Debug>(outcome: Result<T>) -> String {
    match outcome {
        Err(error @ Error::Invalid { .. }) => error.to_string(),
        other => panic!("expected invalid input, got {other:?}"),
    }
}

pub async fn person(engine: &Engine, email: &str, project: &str, role: Role) -> Actor {
    let (operator, password) = (Actor::operator(), PASSWORD.to_owned().into());
    let id = engine.add_user(&operator, email, password, project, role).await.unwrap();
    engine.actor_for_user(&id).await.unwrap()
}

pub async fn agent(engine: &Engine, project: &str) -> Actor {
    let token = engine.create_token(&Actor::operator(), project, TokenHolder::Agent("app")).await;
    engine.actor_for_token(&token.unwrap()).await.unwrap()
}

impl Desk {
    pub async fn open(database_url: Option<String>) -> Self {
        let data = TempDir::new().unwrap();
        let config =
            Config { database_url, lease_ttl: TTL, max_attempts: 3, ..Config::new(data.path()) };
        let engine = Engine::open(config.clone()).await.unwrap();
        let reviewer = person(&engine, "reviewer@example.com", "default", Role::Reviewer).await;
        Self { agent: agent(&engine, "default").await, reviewer, engine, config, _data: data }
    }

    /// Another server on the same database and key, or this one after a restart.
    pub async fn another_server(&self) -> Engine {
        Engine::open(self.config.clone()).await.unwrap()
    }

    /// Moves time on, and lets the timers act.
    pub async fn pass(&self, time: Duration) {
        self.config.clock.advance(time);
        self.engine.sweep().await.unwrap();
    }

    pub async fn try_park(&self, mut body: Value) -> Result<Run> {
        body.as_object_mut().unwrap().entry("workflow").or_insert("support".into());
        self.engine.create_run(&self.agent, None, request(body), None).await
    }

    pub async fn park(&self, changes: Value) -> Run {
        self.try_park(pause(changes)).await.unwrap()
    }

    pub async fn park_state(&self, name: &str) -> Run {
        self.try_park(json!({ "state": sdk_state(name) })).await.unwrap()
    }

    pub async fn decide(&self, review: &Review, mut body: Value) -> Result<Review> {
        body.as_object_mut().unwrap().entry("digest").or_insert(review.digest.clone().into());
        self.engine.decide(&self.reviewer, &review.id, request(body)).await
    }

    pub async fn approve(&self, review: &Review) -> Review {
        self.decide(review, json!({ "verdict": "approve" })).await.unwrap()
    }

    pub async fn leases(&self) -> Vec<Lease> {
        let wanted = request(json!({ "workflow": "support", "max": 100 }));
        self.engine.take_leases(&self.agent, wanted).await.unwrap()
    }

    pub async fn lease(&self) -> Lease {
        let [lease] = self.leases().await.try_into().unwrap();
        lease
    }

    /// A lease on a new run whose one call is approved.
    pub async fn approved_lease(&self) -> Lease {
        self.approve(&self.park(json!({})).await.reviews[0]).await;
        self.lease().await
    }

    pub async fn start(&self, lease: &Lease, arguments: &str, nonce: &str) -> Result<StartAnswer> {
        let body = request(json!({ "arguments": arguments, "nonce": nonce }));
        self.engine.start_call(&self.agent, &lease.id, &lease.decisions[0].review_id, body).await
    }

    pub async fn finish(&self, lease: &Lease, result: Value) -> Result<Execution> {
        let review = &lease.decisions[0].review_id;
        self.engine.finish_call(&self.agent, &lease.id, review, request(result)).await
    }

    pub async fn heartbeat(&self, lease: &Lease, body: Value) -> Result<()> {
        self.engine.heartbeat(&self.agent, &lease.id, request(body)).await.map(drop)
    }

    pub async fn settle(&self, lease: &Lease, body: Value) -> Result<Run> {
        self.engine.settle(&self.agent, &lease.id, request(body)).await
    }

    pub async fn run(&self, id: &kessai_model::RunId) -> Run {
        self.engine.run(&self.reviewer, id).await.unwrap()
    }

    pub async fn audit(&self) -> Vec<AuditEntry> {
        self.engine.audit_entries(&Actor::operator(), 0).await.unwrap()
    }

    pub async fn check_audit_chain(&self) {
        let mut chain = ChainVerifier::default();
        self.audit().await.iter().for_each(|entry| chain.push(entry).unwrap());
        assert!(chain.entries() > 0);
    }

    /// Runs SQL behind the engine's back, and returns the first column as bytes.
    pub async fn sql(&self, statement: &str) -> Vec<Vec<u8>> {
        use sqlx::Row;
        let statement = AssertSqlSafe(statement.to_owned());
        match &self.config.database_url {
            Some(url) => {
                let mut db = PgConnection::connect(url).await.unwrap();
                let rows = sqlx::query(statement).fetch_all(&mut db).await.unwrap();
                rows.iter().map(|row| row.get_unchecked(0)).collect()
            }
            None => {
                let url = format!("sqlite:{}", self.config.data.join("kessai.db").display());
                let mut db = SqliteConnection::connect(&url).await.unwrap();
                let rows = sqlx::query(statement).fetch_all(&mut db).await.unwrap();
                rows.iter().map(|row| row.get_unchecked(0)).collect()
            }
        }
    }
}
