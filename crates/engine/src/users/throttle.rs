//! Limits on guessing passwords. The counts are in the database, so they hold across servers.

use std::net::{IpAddr, Ipv6Addr};
use std::time::Duration;

use kessai_model::Timestamp;

use crate::crypto::digest_of;
use crate::db::{Db, Tx, sql};
use crate::{Error, Result};

const WINDOW: Duration = Duration::from_secs(15 * 60);

/// The tightest limit is on the pair, so one stranger cannot lock a colleague out.
const PER_ACCOUNT_AND_ADDRESS: i64 = 10;
const PER_ACCOUNT: i64 = 50;
const PER_ADDRESS: i64 = 200;

pub struct Attempt {
    counters: [(String, i64); 3],
}

impl Attempt {
    /// Counts before the password is checked, so that parallel guesses are counted too.
    pub async fn count(db: &Db, email: &str, from: IpAddr) -> Result<Self> {
        let from = network(from);
        let counters = [
            (digest_of(&(email, from)), PER_ACCOUNT_AND_ADDRESS),
            (digest_of(&(email, ())), PER_ACCOUNT),
            (digest_of(&((), from)), PER_ADDRESS),
        ];
        let mut tx = db.begin().await?;
        let now = tx.now;
        for (hash, limit) in &counters {
            let (attempts, expires_at): (i64, Timestamp) = sql!(
                "INSERT INTO sign_in_attempts AS old (hash, attempts, expires_at) VALUES ($1, 1, $3)
                 ON CONFLICT (hash) DO UPDATE SET
                     attempts = CASE WHEN old.expires_at > $2 THEN old.attempts + 1 ELSE 1 END,
                     expires_at = CASE WHEN old.expires_at > $2 THEN old.expires_at ELSE $3 END
                 RETURNING attempts, expires_at",
                hash,
                now,
                now + WINDOW
            )
            .one(&mut tx)
            .await?;
            if attempts > *limit {
                return Err(Error::Throttled { retry_after: expires_at.since(now) });
            }
        }
        tx.commit().await?;
        Ok(Self { counters })
    }

    /// Only this attempt is taken back: a success must not hide a stranger's failures.
    pub async fn forgive(self, tx: &mut Tx) -> Result<()> {
        let [(pair, _), (account, _), (address, _)] = self.counters;
        sql!(
            "UPDATE sign_in_attempts SET attempts = attempts - 1 WHERE hash IN ($1, $2, $3)",
            pair,
            account,
            address
        )
        .execute(tx)
        .await
        .map(drop)
    }
}

/// One IPv6 customer holds a whole /64.
fn network(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}
