use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use kessai_model::Timestamp;

/// The system's time, which tests can move forward.
#[derive(Clone, Debug, Default)]
pub struct Clock {
    ahead_millis: Arc<AtomicU64>,
}

impl Clock {
    pub fn now(&self) -> Timestamp {
        let ahead = Duration::from_millis(self.ahead_millis.load(Ordering::Relaxed));
        Timestamp::from_millis(0) + (SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default() + ahead)
    }

    pub fn advance(&self, by: Duration) {
        self.ahead_millis.fetch_add(by.as_millis() as u64, Ordering::Relaxed);
    }
}
