use crate::support::{
    argo::*,
    peer::Peer,
    shell::{Process, assert_has, free_port},
    *,
};

fn with_controller(life: impl FnOnce(&Space)) {
    let space = Space::new("real-argo");
    let flags = format!(
        "--namespaced -n {} --leader-elect=false --metricsport {} --healthzPort {}",
        space.name,
        free_port(),
        free_port()
    );
    let _controller = Peer::install("ARGO_ROLLOUTS").start(&space, "", "rollouts-controller", &flags);
    life(&space);
    space.kubectl("delete rollouts --all");
}

#[test]
#[ignore = "needs ARGO_ROLLOUTS"]
fn a_stable_revision_that_loops() {
    with_controller(|space| stable_revision_loops(space, Template::Own));
}

#[test]
#[ignore = "needs ARGO_ROLLOUTS"]
fn a_workload_ref_with_no_replicas() {
    with_controller(|space| stable_revision_loops(space, Template::Referenced));
}

#[test]
#[ignore = "needs ARGO_ROLLOUTS"]
fn a_bad_canary() {
    with_controller(|space| bad_update(space, canary()));
}

#[test]
#[ignore = "needs ARGO_ROLLOUTS"]
fn a_bad_preview() {
    with_controller(|space| bad_update(space, blue_green()));
}

#[test]
#[ignore = "needs ARGO_ROLLOUTS"]
fn a_paused_rollout() {
    with_controller(paused_rollout_loops);
}

#[test]
#[ignore = "needs ARGO_ROLLOUTS"]
fn a_broken_migration_keeps_its_deployment() {
    with_controller(broken_rollout_takes_over);
}

#[test]
#[ignore = "needs ARGO_ROLLOUTS"]
fn blue_green_keeps_its_active_service() {
    with_controller(broken_preview_beside_active_pods);
}

/// A Rollout of two pods. Its build `broken` crashes, `slow` is never Ready, and any other serves.
struct Builds<'a> {
    rollout: App<'a>,
    /// The path of the object that has the template.
    holder: String,
}

impl<'a> Builds<'a> {
    fn start(space: &'a Space, template: Template, strategy: Value) -> Self {
        let rollout = App { kind: "Rollout".into(), ..space.app("bot") };
        rollout.expose();
        let script = r#"case $BUILD in
            broken) echo "fatal: DATABASE_URL is not set"; exit 1 ;;
            slow) exec sleep 600 ;;
            *) FIXED=1 ;;
        esac"#;
        let manifest = Manifest::new("bot")
            .replicas(2)
            .starting_with(script)
            .container(json!({"env": [{"name": "BUILD", "value": "first"}]}));
        let mut spec = merged(manifest.within(space)["spec"].take(), json!({"strategy": strategy}));
        let mut holder = rollout.path();
        if template == Template::Referenced {
            holder = space.deploy(&manifest.replicas(0)).path();
            let reference = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "bot"});
            spec = merged(spec, json!({"template": null, "workloadRef": reference}));
        }
        space.create("argoproj.io/v1alpha1", "Rollout", "bot", json!({"spec": spec}));
        Self { rollout, holder }
    }

    fn deploy(&self, build: &str) {
        let pointer = "/spec/template/spec/containers/0/env/0/value";
        api::merge(&self.holder, &json!([{"op": "replace", "path": pointer, "value": build}]));
    }

    /// Argo's own command aborts and promotes in this way.
    fn set_status(&self, status: Value) {
        api::merge(&format!("{}/status", self.rollout.path()), &json!({"status": status}));
    }

    fn wait(&self, timeout: &str) -> Process {
        let space = self.rollout.space;
        let command =
            format!("{BINARY} wait rollout/bot -n {} --stable-for 2s --timeout {timeout}", space.name);
        Process::start(&command, &space.file(&format!("wait-{}.log", free_port())))
    }

    /// Returns once the wait has seen the pod of a build that is never Ready.
    fn wait_for_slow_build(&self) -> Process {
        self.deploy("slow");
        let wait = self.wait("2m");
        until("the wait to see the new pod", || wait.log().contains("rollout/bot: 0 of "));
        wait
    }

    #[track_caller]
    fn assert_ends(&self, mut wait: Process, code: i32, result: &str, words: &str) {
        self.rollout.space.until("the wait to end", || wait.child.try_wait().unwrap().is_some());
        assert_eq!(wait.child.wait().unwrap().code(), Some(code));
        assert_has(&wait.log(), &[&format!("rollout/bot: {result}."), words]);
    }

    #[track_caller]
    fn assert_result(&self, code: i32, result: &str, words: &str) {
        self.assert_ends(self.wait("2m"), code, result, words);
    }
}

fn wait_follows_a_canary(space: &Space, template: Template) {
    let builds = Builds::start(space, template, canary());
    builds.assert_result(0, "Ready", "2 of 2 new pods are Ready");
    builds.deploy("second");
    builds.assert_result(0, "PlannedPause", "Only 1 of its 2 pods");
    builds.set_status(json!({"pauseConditions": null}));
    builds.assert_result(0, "Ready", "2 of 2 new pods are Ready");

    builds.deploy("broken");
    builds.assert_result(3, "Failed", "needs the variable DATABASE_URL");
    assert!(api::get(&builds.rollout.path())["status"]["readyReplicas"].as_u64() >= Some(1));

    let wait = builds.wait_for_slow_build();
    builds.set_status(json!({"abort": true}));
    builds.assert_ends(wait, 3, "Aborted", "Its update was aborted");
    // The status still tells of the abort until the controller has seen the fix.
    builds.deploy("fix");
    builds.assert_result(0, "PlannedPause", "Only 1 of its 2 pods");

    let wait = builds.wait_for_slow_build();
    builds.deploy("second");
    builds.assert_ends(wait, 3, "RolledBack", "an earlier revision");
    builds.assert_result(0, "Ready", "2 of 2 new pods are Ready");

    api::merge(&builds.rollout.path(), &json!({"spec": {"paused": true}}));
    builds.deploy("held");
    builds.assert_ends(builds.wait("8s"), 4, "TimedOut", "Someone has paused it");
}

#[test]
#[ignore = "needs ARGO_ROLLOUTS"]
fn wait_judges_each_update_of_a_canary() {
    with_controller(|space| wait_follows_a_canary(space, Template::Own));
}

#[test]
#[ignore = "needs ARGO_ROLLOUTS"]
fn wait_judges_each_update_of_a_workload_ref() {
    with_controller(|space| wait_follows_a_canary(space, Template::Referenced));
}

#[test]
#[ignore = "needs ARGO_ROLLOUTS"]
fn wait_judges_a_blue_green_preview() {
    with_controller(|space| {
        let builds = Builds::start(space, Template::Own, blue_green());
        builds.assert_result(0, "Ready", "2 of 2 new pods are Ready");
        builds.deploy("broken");
        builds.assert_result(3, "Failed", "needs the variable DATABASE_URL");
        builds.deploy("fix");
        builds.assert_result(0, "PlannedPause", "a planned pause");
        builds.set_status(json!({"pauseConditions": null}));
        builds.assert_result(0, "Ready", "2 of 2 new pods are Ready");
    });
}
