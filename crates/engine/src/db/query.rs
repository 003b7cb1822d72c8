//! Statements that run on either database. Write `$1` for a value; never splice one in.

use std::borrow::Cow;
use std::fmt::Write;

use kessai_model::{
    ActorKind, CallKind, ExecutionStatus, Json, LeaseId, ReviewId, ReviewStatus, Role, RunId,
    RunStatus, StateFormat, Timestamp, TokenId, UserId,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::error::BoxDynError;
use sqlx::postgres::PgRow;
use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, Database, Decode, FromRow, SqlSafeStr, SqlStr, Type};

use super::dialect::{Connection, Pool};
use super::{Db, Tx};
use crate::Result;

/// `sql!("SELECT … WHERE id = $1", id)`
macro_rules! sql {
    ($text:expr $(, $arg:expr)* $(,)?) => {
        $crate::db::Sql::new($text, vec![$($crate::db::Arg::from($arg)),*])
    };
}
pub(crate) use sql;

pub struct Sql {
    text: Cow<'static, str>,
    args: Vec<Arg>,
}

/// Where a statement runs: `&db` reads what is committed, and `&mut tx` reads and writes.
pub enum On<'a> {
    Readers(&'a Pool),
    Writer(&'a mut Connection),
}

impl<'a> From<&'a Db> for On<'a> {
    fn from(db: &'a Db) -> Self {
        Self::Readers(&db.readers)
    }
}

impl<'a> From<&'a mut Tx> for On<'a> {
    fn from(tx: &'a mut Tx) -> Self {
        Self::Writer(tx.connection())
    }
}

impl<'a> From<&'a mut Connection> for On<'a> {
    fn from(connection: &'a mut Connection) -> Self {
        Self::Writer(connection)
    }
}

pub trait Record:
    for<'r> FromRow<'r, SqliteRow> + for<'r> FromRow<'r, PgRow> + Send + Unpin
{
}

impl<T: for<'r> FromRow<'r, SqliteRow> + for<'r> FromRow<'r, PgRow> + Send + Unpin> Record for T {}

/// Expands one body for each driver, since they share no type.
macro_rules! run {
    ($sql:expr, $on:expr, $build:path, |$query:ident, $executor:ident| $body:expr) => {{
        let Sql { text, args } = $sql;
        macro_rules! with {
            ($target:expr) => {{
                let mut $query = $build(trusted(text));
                for arg in args {
                    $query = match arg {
                        Arg::Bool(value) => $query.bind(value),
                        Arg::Int(value) => $query.bind(value),
                        Arg::Text(value) => $query.bind(value),
                        Arg::Bytes(value) => $query.bind(value),
                    };
                }
                let $executor = $target;
                $body
            }};
        }
        match $on {
            On::Readers(Pool::Sqlite(pool)) => with!(pool),
            On::Readers(Pool::Postgres(pool)) => with!(pool),
            On::Writer(Connection::Sqlite(connection)) => with!(connection),
            On::Writer(Connection::Postgres(connection)) => with!(&mut **connection),
        }
    }};
}

fn trusted(text: Cow<'static, str>) -> SqlStr {
    match text {
        Cow::Borrowed(text) => text.into_sql_str(),
        Cow::Owned(text) => AssertSqlSafe(text).into_sql_str(),
    }
}

impl Sql {
    pub fn new(text: impl Into<Cow<'static, str>>, args: Vec<Arg>) -> Self {
        Self { text: text.into(), args }
    }

    /// Appends a clause if there is a value for it. `?` in the clause stands for the value.
    pub fn and(mut self, clause: &str, value: Option<impl Into<Arg>>) -> Self {
        if let Some(value) = value {
            self.args.push(value.into());
            let placeholder = format!("${}", self.args.len());
            *self.text.to_mut() += &format!(" {}", clause.replace('?', &placeholder));
        }
        self
    }

    /// Returns how many rows changed.
    pub async fn execute<'a>(self, on: impl Into<On<'a>>) -> Result<u64> {
        Ok(run!(self, on.into(), sqlx::query, |query, on| query.execute(on).await?.rows_affected()))
    }

    pub async fn all<'a, T: Record>(self, on: impl Into<On<'a>>) -> Result<Vec<T>> {
        Ok(run!(self, on.into(), sqlx::query_as, |query, on| query.fetch_all(on).await?))
    }

    /// For statements that give at most one row.
    pub async fn optional<'a, T: Record>(self, on: impl Into<On<'a>>) -> Result<Option<T>> {
        Ok(self.all(on).await?.pop())
    }

    pub async fn one<'a, T: Record>(self, on: impl Into<On<'a>>) -> Result<T> {
        Ok(self.optional(on).await?.ok_or(sqlx::Error::RowNotFound)?)
    }
}

/// Inserts many rows with few statements. `into` is a table and its columns.
pub async fn insert_rows(on: &mut Connection, into: &str, rows: Vec<Vec<Arg>>) -> Result<()> {
    const ROWS_PER_STATEMENT: usize = 32;

    let mut rows = rows.into_iter().peekable();
    while rows.peek().is_some() {
        let (mut text, mut args) = (format!("INSERT INTO {into} VALUES "), Vec::new());
        for row in rows.by_ref().take(ROWS_PER_STATEMENT) {
            let mut opening = if args.is_empty() { "(" } else { "), (" };
            for arg in row {
                args.push(arg);
                write!(text, "{opening}${}", args.len()).expect("a string takes any write");
                opening = ", ";
            }
        }
        Sql::new(text + ")", args).execute(&mut *on).await?;
    }
    Ok(())
}

/// A bound value. PostgreSQL needs a type even for a null.
pub enum Arg {
    Bool(Option<bool>),
    Int(Option<i64>),
    Text(Option<String>),
    Bytes(Option<Vec<u8>>),
}

macro_rules! args {
    ($variant:ident: $($type:ty),+ => |$value:ident| $convert:expr) => {$(
        impl From<$type> for Arg {
            fn from(value: $type) -> Self {
                Some(value).into()
            }
        }

        impl From<Option<$type>> for Arg {
            fn from(value: Option<$type>) -> Self {
                Self::$variant(value.map(|$value| $convert))
            }
        }
    )+};
}

args!(Bool: bool => |value| value);
args!(Int: i64 => |value| value);
args!(Int: usize => |value| i64::try_from(value).unwrap_or(i64::MAX));
args!(Int: Timestamp => |value| value.millis());
args!(Bytes: Vec<u8> => |value| value);
args!(Text: String => |value| value);
args!(Text: &str, &String => |value| value.to_owned());
args!(Text: &Json, &RunId, &ReviewId, &LeaseId, &UserId, &TokenId => |value| value.as_str().into());
args!(Text: ActorKind, CallKind, ExecutionStatus, ReviewStatus, Role, RunStatus, StateFormat
    => |value| value.as_str().into());

/// A value in a text column as JSON, which can hold any character on either database.
#[derive(Clone, Debug)]
pub struct Doc<T>(pub T);

impl<T: Serialize> From<Doc<T>> for Arg {
    fn from(doc: Doc<T>) -> Self {
        Some(doc).into()
    }
}

impl<T: Serialize> From<Option<Doc<T>>> for Arg {
    fn from(doc: Option<Doc<T>>) -> Self {
        let json = doc.map(|doc| serde_json::to_string(&doc.0));
        Self::Text(json.transpose().expect("Kessai's own types have a JSON form"))
    }
}

impl<T, DB: Database> Type<DB> for Doc<T>
where
    String: Type<DB>,
{
    fn type_info() -> DB::TypeInfo {
        String::type_info()
    }
}

impl<'r, T: DeserializeOwned, DB: Database> Decode<'r, DB> for Doc<T>
where
    &'r str: Decode<'r, DB>,
{
    fn decode(value: DB::ValueRef<'r>) -> Result<Self, BoxDynError> {
        Ok(Self(serde_json::from_str(<&str>::decode(value)?)?))
    }
}
