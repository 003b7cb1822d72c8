use std::collections::BTreeMap;
use std::time::Duration;

use kessai_model::{Permission, Timestamp, WorkflowInfo};

use crate::db::{Tx, sql};
use crate::wake::Topic;
use crate::{Actor, Engine, Result};

/// A waiting worker is noted this often, which spares the disk a write each time that it looks.
const NOTED_EVERY: Duration = Duration::from_secs(10);
const ALIVE_FOR: Duration = Duration::from_secs(30);
const REMEMBERED_FOR: Duration = Duration::from_secs(24 * 60 * 60);

pub struct Worker {
    pub project: String,
    pub workflow: String,
    pub version: String,
}

impl Worker {
    pub async fn mark_seen(&self, tx: &mut Tx, queue: &Topic) -> Result<()> {
        sql!(
            "INSERT INTO workers AS old (queue, project, workflow, version, seen_at, expires_at)
             VALUES ($1, $2, $3, $4, $5, $6)
             ON CONFLICT (queue) DO UPDATE SET seen_at = $5, expires_at = $6
             WHERE old.seen_at + $7 <= $5",
            &queue.0,
            &self.project,
            &self.workflow,
            &self.version,
            tx.now,
            tx.now + REMEMBERED_FOR,
            NOTED_EVERY.as_millis() as i64,
        )
        .execute(tx)
        .await
        .map(drop)
    }
}

impl Engine {
    /// The built-in workflows, those whose workers were seen today, and those with runs to resume.
    pub async fn workflows(
        &self,
        actor: &Actor,
        project: Option<&str>,
    ) -> Result<Vec<WorkflowInfo>> {
        let project = actor.project(project, Permission::Read)?;
        let seen: Vec<(String, String, Timestamp)> =
            sql!("SELECT workflow, version, seen_at FROM workers WHERE project = $1", &project)
                .all(&self.db)
                .await?;
        let active: Vec<(String, String, String, i64, i64)> = sql!(
            "SELECT workflow, version, queue, count(ready_at), count(lease_id) FROM runs
             WHERE project = $1 AND status IN ('ready', 'running') GROUP BY workflow, version, queue",
            &project
        )
        .all(&self.db)
        .await?;

        let mut all = Listing::default();
        for built_in in self.built_ins_of(&project) {
            let info = all.entry(built_in.workflow.clone(), built_in.version.clone());
            (info.built_in, info.has_worker) = (true, true);
        }
        for (workflow, version, seen_at) in seen {
            all.entry(workflow, version).has_worker |= self.now().since(seen_at) < ALIVE_FOR;
        }
        for (workflow, version, queue, ready, running) in active {
            let runs_here = queue == Topic::built_in().0 && self.built_ins.get().is_some();
            let info = all.entry(workflow, version);
            info.has_worker |= running > 0 || runs_here;
            info.ready_runs += ready;
        }
        Ok(all.0.into_values().collect())
    }
}

#[derive(Default)]
struct Listing(BTreeMap<(String, String), WorkflowInfo>);

impl Listing {
    fn entry(&mut self, workflow: String, version: String) -> &mut WorkflowInfo {
        self.0.entry((workflow.clone(), version.clone())).or_insert(WorkflowInfo {
            workflow,
            version: Some(version).filter(|version| !version.is_empty()),
            built_in: false,
            has_worker: false,
            ready_runs: 0,
        })
    }
}
