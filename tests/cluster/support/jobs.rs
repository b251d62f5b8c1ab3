//! The Jobs of a CronJob under test.

use std::sync::atomic::{AtomicU64, Ordering};

use super::{App, Value, api, in_seconds, items, json, staged, text};

pub const EVERY_MINUTE: &str = "* * * * *";
/// For a CronJob whose Jobs the test makes.
pub const NEVER: &str = "0 0 29 2 *";

impl App<'_> {
    pub fn jobs(&self) -> Vec<Value> {
        let mut jobs = api::list(&self.space.path("apis/batch/v1", "jobs"));
        jobs.retain(|job| job["metadata"]["ownerReferences"][0]["name"] == self.name);
        jobs
    }

    pub fn has_unfinished_job(&self) -> bool {
        let has_ended = |condition: &Value| ["Complete", "Failed"].contains(&text(&condition["type"]));
        self.jobs().iter().any(|job| !items(&job["status"]["conditions"]).iter().any(has_ended))
    }

    /// As the controller makes it, but for the annotation that the mask goes by.
    fn next_job(&self) -> Value {
        static MINUTE: AtomicU64 = AtomicU64::new(29_000_000);
        let cron_job = api::get(&self.path());
        let owner = json!({"apiVersion": "batch/v1", "kind": "CronJob", "name": self.name, "uid": cron_job["metadata"]["uid"], "controller": true});
        let name = format!("{}-{}", self.name, MINUTE.fetch_add(1, Ordering::Relaxed));
        json!({
            "apiVersion": "batch/v1", "kind": "Job", "spec": cron_job["spec"]["jobTemplate"]["spec"],
            "metadata": {"name": name, "namespace": self.space.name, "ownerReferences": [owner]},
        })
    }

    pub fn start_job(&self) {
        api::create(&self.next_job());
    }

    /// The CronJob's status lists only the Jobs that its controller has started.
    pub fn start_listed_job(&self) {
        let job = api::get(&api::create(&self.next_job()))["metadata"].take();
        let active = json!([{"namespace": job["namespace"], "name": job["name"], "uid": job["uid"]}]);
        api::merge(&format!("{}/status", self.path()), &json!({"status": {"active": active}}));
    }

    /// Ends the staged pods that wait.
    pub fn end_job_pods(&self, exit_code: i32) {
        let status = staged::ended(exit_code);
        let waiting = self.pods().into_iter().filter(|pod| pod["status"]["phase"] == "Pending");
        waiting.for_each(|pod| staged::set_status(&pod, &status));
    }

    /// Whether a Job that is scheduled for this many seconds from now would be refused.
    pub fn refuses_job_in(&self, seconds: i64) -> bool {
        let mut job = self.next_job();
        job["metadata"]["annotations"] =
            json!({"batch.kubernetes.io/cronjob-scheduled-timestamp": in_seconds(seconds)});
        let path = format!("{}?dryRun=All", api::collection(&job));
        api::try_send(http::Method::POST, &path, &job).is_some_and(|(code, _)| code == 403)
    }

    /// Until its controller says that the mask has refused a Job.
    #[track_caller]
    pub fn await_refused_job(&self) {
        let selector = format!("events?fieldSelector=involvedObject.name={},reason=FailedCreate", self.name);
        self.space.until("a refused Job", || {
            json!(api::list(&self.space.path("api/v1", &selector))).to_string().contains("CrashLoopBreaker")
        });
    }
}
