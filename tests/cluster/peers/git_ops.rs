//! One workload's life under a GitOps tool.

use std::{
    convert::Infallible,
    io::Write,
    process::{Command, Stdio},
};

use bytes::Bytes;
use http_body_util::{BodyExt, Full};

use crate::support::{
    app::quick_rules,
    inbox::serve,
    shell::{free_port, run},
    *,
};

/// A Git repository that is served over HTTP.
pub struct Repository {
    folder: String,
    pub url: String,
}

impl Repository {
    pub fn new(space: &Space) -> Self {
        let (folder, port) = (space.file("repository").display().to_string(), free_port());
        run(&format!("git init -q -b main {folder}"));
        let served = folder.clone();
        serve(port, move |request| upload_pack(served.clone(), request));
        Self { folder, url: format!("http://127.0.0.1:{port}/repository.git") }
    }

    /// Runs the command in it, and returns the commit of what that has changed.
    pub fn commit_after(&self, command: &str) -> String {
        let git = "git -c user.name=test -c user.email=test@example.com";
        run(&format!(
            "cd {} && {command} && git add -A && {git} commit -qm change && git rev-parse HEAD",
            self.folder
        ))
        .trim()
        .into()
    }

    pub fn commit(&self, space: &Space, objects: &[Value]) -> String {
        let documents = Vec::from_iter(objects.iter().map(Value::to_string)).join("\n---\n");
        self.commit_after(&format!("cp {} bot.yaml", space.write("bot.yaml", documents)))
    }

    /// `change` is a command that edits the copy.
    pub fn commit_chart(&self, change: &str) -> String {
        self.commit_after(&format!(
            "cp -r {}/charts/crashloop-breaker chart && {change}",
            env!("CARGO_MANIFEST_DIR")
        ))
    }
}

async fn upload_pack(
    folder: String,
    request: http::Request<hyper::body::Incoming>,
) -> Result<http::Response<Full<Bytes>>, Infallible> {
    let is_first = request.method() == http::Method::GET;
    let wishes = request.into_body().collect().await.unwrap().to_bytes();
    let mut git = Command::new("git");
    git.args(["upload-pack", "--stateless-rpc"]).args(is_first.then_some("--advertise-refs")).arg(folder);
    let mut git = git.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    git.stdin.take().unwrap().write_all(&wishes).unwrap();
    let (kind, head) =
        if is_first { ("advertisement", "001e# service=git-upload-pack\n0000") } else { ("result", "") };
    let body = [head.as_bytes(), &git.wait_with_output().unwrap().stdout].concat();
    Ok(http::Response::builder()
        .header("content-type", format!("application/x-git-upload-pack-{kind}"))
        .body(body.into())
        .unwrap())
}

pub trait Tool {
    /// Has it fetch the repository now.
    fn refresh(&self);

    /// None until it has tried this commit, and then whether it shows that as deployed and healthy.
    fn verdict_on(&self, commit: &str) -> Option<bool>;

    #[track_caller]
    fn await_verdict(&self, space: &Space, commit: &str, is_healthy: bool, step: &str) {
        space.until(&format!("the tool to show {step} as healthy: {is_healthy}"), || {
            self.refresh();
            self.verdict_on(commit) == Some(is_healthy)
        });
    }
}

struct Wishes {
    setting: &'static str,
    /// The revision works only while a flag file of this name exists.
    app: &'static str,
    bad_rollout: &'static str,
    is_ignored: bool,
}

fn objects(space: &Space, wishes: &Wishes) -> [Value; 3] {
    let variables = json!({"env": [{"name": "APP", "value": wishes.app}], "envFrom": [{"configMapRef": {"name": "bot"}}]});
    let manifest =
        Manifest::new("bot").replicas(2).starting_with("[ $SETTING = good ] || exit 1").container(variables);
    let labels =
        json!({"metadata": {"labels": {"crashloopbreaker.io/ignore": wishes.is_ignored.to_string()}}});
    let metadata = json!({"name": "bot", "namespace": space.name});
    let spec = merged(
        merged(quick_rules(), probing()),
        json!({"targetRef": {"name": "bot"}, "badRollout": wishes.bad_rollout}),
    );
    [
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"SETTING": wishes.setting}}),
        manifest.with(labels).within(space),
        json!({"apiVersion": "crashloopbreaker.io/v1alpha1", "kind": "CrashLoopBreaker", "metadata": metadata, "spec": spec}),
    ]
}

pub fn live(space: &Space, repository: &Repository, tool: &impl Tool) {
    let app = space.app("bot");
    let push = |wishes: &Wishes| {
        let commit = repository.commit(space, &objects(space, wishes));
        tool.refresh();
        commit
    };
    let await_verdict =
        |commit: &str, is_healthy, step: &str| tool.await_verdict(space, commit, is_healthy, step);
    let await_stop = || space.until("the stop", || app.status()["state"] == "Open" && app.pods().is_empty());
    let mut wishes = Wishes { setting: "bad", app: "bot", bad_rollout: "Contain", is_ignored: false };
    app.mend();

    let commit = push(&wishes);
    await_stop();
    await_verdict(&commit, false, "a trip");
    wishes.setting = "good";
    let commit = push(&wishes);
    app.await_back("ProbeSucceeded", 2);
    await_verdict(&commit, true, "a fix to the ConfigMap");

    app.spoil();
    await_stop();
    await_verdict(&commit, false, "a trip with no commit");
    run(&format!("{BINARY} snooze bot --for 1h -n {}", space.name));
    app.await_more_restarts(3);
    tool.refresh();
    app.await_more_restarts(3);
    assert_eq!((app.replicas(), text(&app.status()["reason"])), (2, "Snoozed"));
    run(&format!("{BINARY} snooze bot --end -n {}", space.name));
    await_stop();
    app.mend();
    app.request_probe();
    app.await_back("ProbeSucceeded", 2);
    await_verdict(&commit, true, "a recovery with no commit");

    app.spoil();
    await_stop();
    space.write("mended", "");
    wishes.app = "mended";
    await_verdict(&push(&wishes), true, "a fix to the template");
    app.await_healthy(2);

    for (bad_rollout, broken, event) in
        [("Contain", "broken", "Contained"), ("Rollback", "worse", "RolledBack")]
    {
        (wishes.bad_rollout, wishes.app) = (bad_rollout, broken);
        let commit = push(&wishes);
        space.until(event, || {
            assert_ne!(tool.verdict_on(&commit), Some(true), "a broken deploy shows as healthy");
            app.event_reasons("Deployment").contains(&event.into())
        });
        await_verdict(&commit, false, event);
        assert!(api::get(&app.path())["status"]["readyReplicas"].as_u64() >= Some(2));
        wishes.app = "mended";
        await_verdict(&push(&wishes), true, "a revert");
        app.await_healthy(2);
    }

    wishes.is_ignored = true;
    let commit = push(&wishes);
    app.await_reason("Ignored");
    await_verdict(&commit, true, "an ignored breaker");
}

/// No breaker is in Git, so the tool goes by the workload alone.
pub fn live_with_count_kept(space: &Space, repository: &Repository, tool: &impl Tool, advice: &str) {
    let _policy = Policy::of_chart(space, json!({"trip": {"grace": "0s"}}));
    let app = space.app("bot");
    let push = |setting, name| {
        let wishes = Wishes { setting, app: name, bad_rollout: "Hold", is_ignored: false };
        repository.commit(space, &objects(space, &wishes)[..2])
    };
    app.mend();
    let commit = push("bad", "bot");
    tool.refresh();
    app.await_trip();
    app.await_message(advice);
    tool.await_verdict(space, &commit, false, "a stop");
    assert_eq!((app.is_stopped(), app.generation()), (true, json!(1)), "nothing drifts");
    tool.await_verdict(space, &push("good", "bot"), true, "a fix to the ConfigMap");
    app.await_back("ProbeSucceeded", 2);

    app.spoil();
    app.await_trip();
    space.write("mended", "");
    tool.await_verdict(space, &push("good", "mended"), true, "a fix to the template");
    app.await_ready(2);
    app.await_nothing_to_undo();
}

pub fn chart_values() -> Value {
    json!({"image": {"repository": "local/crashloop-breaker", "tag": "test", "pullPolicy": "Never"}})
}

/// The tool has installed our chart. `remove` takes it away again.
pub fn removing_the_chart_gives_back(space: &Space, remove: impl FnOnce()) {
    let app = space.tripped("bot", json!({}));
    remove();
    until("the replicas", || app.replicas() == 2);
    until("the operator to go", || {
        api::get(&format!("/apis/apps/v1/namespaces/{SYSTEM}/deployments/crashloop-breaker")).is_null()
    });
}
