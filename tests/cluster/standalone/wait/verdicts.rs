use super::job;
use crate::support::{shell::run, waiter::Waiter, *};

const NO_VARIABLE: &str = "echo 'fatal: DATABASE_URL is not set'; exit 1";

fn apply(space: &Space, manifest: &Manifest) -> String {
    let file = space.write(&format!("{}.json", manifest.name()), manifest.within(space));
    space.kubectl(&format!("apply -f {file}"));
    file
}

#[test]
fn wait_fails_a_broken_deploy_of_each_kind_with_its_cause() {
    let space = Space::new("wait-broken");
    let broken = |name| Manifest::new(name).script(NO_VARIABLE);
    let probe = json!({"tcpSocket": null, "httpGet": {"port": 8080, "path": "/absent"}});
    apply(&space, &Manifest::new("update").fixed());
    apply(&space, &broken("set").stateful("OrderedReady"));
    apply(&space, &broken("agent").per_node());
    apply(&space, &Manifest::new("probed").fixed().container(json!({"readinessProbe": probe})));
    apply(&space, &broken("large").container(json!({"resources": {"requests": {"cpu": "900"}}})));
    apply(&space, &Manifest::new("brief").script(&format!("httpd -p 8080; sleep 3; {NO_VARIABLE}")));
    api::create(&job(
        broken("migrate").script("echo 'ERROR: relation \"orders\" does not exist'; exit 1"),
        &space,
        0,
    ));
    api::create(&job(broken("seed"), &space, 20));
    let guarded = Space::new("wait-refused");
    run(&format!("kubectl label namespace {} pod-security.kubernetes.io/enforce=restricted", guarded.name));
    guarded.deploy(&broken("refused"));
    space.app("update").await_ready(1);
    let update = apply(&space, &broken("update"));

    let cases = [
        (&space, format!("-f {update}"), "Deployment", "MissingConfig"),
        (&space, "sts/set".into(), "StatefulSet", "MissingConfig"),
        (&space, "agent".into(), "DaemonSet", "MissingConfig"),
        (&space, "probed".into(), "Deployment", "NotReady"),
        (&space, "large".into(), "Deployment", "Unschedulable"),
        (&space, "brief --stable-for 1m".into(), "Deployment", "MissingConfig"),
        (&space, "job.batch/migrate".into(), "Job", "BadData"),
        (&space, "seed".into(), "Job", "MissingConfig"),
        (&guarded, "refused".into(), "Deployment", "PodsRefused"),
    ];
    let waiters = cases
        .map(|(space, what, kind, cause)| (Waiter::start(space, &format!("{what} -o json")), kind, cause));
    for (mut waiter, kind, cause) in waiters {
        let rows = waiter.rows(3);
        let found = [&rows[0]["kind"], &rows[0]["result"], &rows[0]["diagnosis"]["cause"]];
        assert_eq!((rows.len(), found.map(text)), (1, [kind, "Failed", cause]), "{rows:?}");
    }
}

#[test]
fn wait_passes_what_is_only_slow_and_names_what_it_did_not_try() {
    let space = Space::new("wait-slow");
    let labelled = |manifest: Manifest| manifest.with(json!({"metadata": {"labels": {"part-of": "shop"}}}));
    let fails_once =
        format!("[ -e /flags/$APP.tried ] || {{ touch /flags/$APP.tried; {NO_VARIABLE}; }}; FIXED=1");
    let settings = json!({"envFrom": [{"configMapRef": {"name": "late"}}]});
    let set = |name, strategy| {
        labelled(
            Manifest::new(name)
                .fixed()
                .replicas(2)
                .stateful("Parallel")
                .with(json!({"spec": {"updateStrategy": strategy}})),
        )
    };
    space.deploy(&labelled(Manifest::new("blip").starting_with(&fails_once)));
    space.deploy(&labelled(Manifest::new("configured").fixed().container(settings)));
    space.deploy(&labelled(Manifest::new("off").replicas(0)));
    space.deploy(&labelled(Manifest::new("agent").fixed().per_node()));
    space.deploy(&Manifest::new("not-waited-for"));
    api::create(&job(labelled(Manifest::new("migrate").script(&fails_once)), &space, 1));
    let sets = [
        set("manual", json!({"type": "OnDelete"})),
        set("staged", json!({"rollingUpdate": {"partition": 1}})),
    ];
    for app in sets.map(|set| space.deploy(&set)) {
        app.await_ready(2);
        app.deploy_fix();
    }

    let mut waiter = Waiter::start(&space, "-l part-of=shop -o json");
    waiter.await_line("It needs ConfigMap late, which does not exist.");
    space.create("v1", "ConfigMap", "late", json!({}));
    let rows = waiter.rows(0);
    let results =
        Vec::from_iter(rows.iter().map(|row| format!("{} {}", text(&row["name"]), text(&row["result"]))));
    assert_eq!(
        results.join(", "),
        "agent Ready, blip Ready, configured Ready, manual OnDelete, migrate Completed, off ScaledToZero, staged Partitioned"
    );
    assert!(rows.iter().all(|row| row["namespace"] == *space.name && row["diagnosis"].is_null()));
}

#[test]
fn wait_follows_what_happens_to_a_deploy_meanwhile() {
    let space = Space::new("wait-meanwhile");
    let versions =
        [Manifest::new("undone"), Manifest::new("undone-agent").per_node(), Manifest::new("overtaken")];
    let deploy_good = |manifest: Manifest| {
        space.app(manifest.name()).mend();
        space.deploy(&manifest)
    };
    for app in versions.map(deploy_good) {
        until("its first pod", || {
            app.pods().iter().any(|pod| pod["status"]["containerStatuses"][0]["ready"] == true)
        });
        app.deploy_bad_revision();
    }
    for name in ["deleted", "paused", "interrupted"] {
        space.deploy(&Manifest::new(name));
    }
    let arguments = ["undone", "undone-agent", "overtaken", "deleted", "interrupted"];
    let [mut undone, mut agent, mut overtaken, mut deleted, mut interrupted] =
        arguments.map(|it| Waiter::start(&space, it));
    let mut paused = Waiter::start(&space, "paused --timeout 20s");
    paused.await_line("deployment/paused");
    space.kubectl("rollout pause deployment/paused");
    space.app("paused").mend();
    for waiter in [&undone, &agent, &overtaken, &deleted, &interrupted] {
        waiter.await_line("new pods");
    }
    space.kubectl("rollout undo deployment/undone daemonset/undone-agent");
    space.app("overtaken").deploy_fix();
    space.kubectl("delete deployment deleted");
    run(&format!("kill -INT {}", interrupted.process.child.id()));

    undone.ends_with(3, &["deployment/undone: RolledBack."]);
    agent.ends_with(3, &["daemonset/undone-agent: RolledBack."]);
    overtaken.ends_with(0, &["A newer deploy has overtaken this one", "deployment/overtaken: Ready."]);
    deleted.ends_with(3, &["deployment/deleted: Deleted."]);
    interrupted.ends_with(130, &["The wait was interrupted", "deployment/interrupted: Undecided."]);
    paused.ends_with(4, &["deployment/paused: TimedOut. Someone has paused it."]);
}

#[test]
fn wait_puts_the_root_cause_first_and_keeps_a_log_as_text() {
    let space = Space::new("wait-cause");
    let log = r"printf '::stop-commands::x\n ::error::forged\nsee ##[error]forged \033[2J\npassword=hunter2hunter2\n'; echo key is $API_TOKEN";
    let secret = json!({"env": [{"name": "API_TOKEN", "value": "Zx81kQp02mVb"}]});
    space.deploy(&Manifest::new("db").script(&format!("{log}; {NO_VARIABLE}")).container(secret)).expose();
    space.deploy(&Manifest::new("api").script("echo 'dial tcp db:80: connection refused'; exit 1"));
    let [mut alone, mut both, mut as_json] =
        ["api", "api db", "api db -o json"].map(|what| Waiter::with(&space, "GITHUB_ACTIONS=true", what));
    assert_eq!(as_json.rows(3)[0]["name"], "db");
    both.ends_with(
        3,
        &["::error title=deployment/db%3A Failed::It needs the variable DATABASE_URL", "forged"],
    );
    alone.ends_with(3, &["::error title=deployment/api%3A Failed::It cannot reach Service db"]);
    let screen = alone.output();
    assert!(screen.starts_with(&format!("Deployment {}/db is down", space.name)), "{screen}");
    assert!(screen.find("(MissingConfig)").unwrap() < screen.find("(DependencyUnreachable)").unwrap());
    for mut waiter in [alone, both, as_json] {
        let printed = waiter.ends_with(3, &[]);
        let commands = printed.lines().filter(|line| line.trim_start().starts_with("::"));
        assert!(commands.into_iter().all(|line| line.starts_with("::error title=deployment/")), "{printed}");
        assert!(
            ["##[", "\u{1b}", "hunter2", "Zx81kQp02mVb"].iter().all(|part| !printed.contains(part)),
            "{printed}"
        );
    }

    // `script` gives the command a terminal, on which each line is drawn again in its place.
    let command = format!("TERM=xterm {BINARY} wait db -n {}", space.name);
    let on_terminal =
        shell::attempt(&format!("script -qec 'stty cols 120 rows 40; {command}' /dev/null")).unwrap_err();
    assert!(on_terminal.contains("\u{1b}[2K") && !on_terminal.contains("s] deployment/db"), "{on_terminal}");
}
