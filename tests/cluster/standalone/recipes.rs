//! The commands in examples/ci and examples/k9s, run as they stand there.

use std::{
    collections::BTreeMap,
    fs,
    io::{Read, Write},
    path::Path,
    process::{Command, Stdio},
    thread,
};

use crate::support::{
    shell::{assert_has, run},
    *,
};

type Variables = BTreeMap<String, String>;

fn example(path: &str) -> Value {
    serde_saphyr::from_str(&fs::read_to_string(format!("examples/{path}")).unwrap()).unwrap()
}

fn variables(map: &Value) -> impl Iterator<Item = (String, String)> {
    map.as_object().into_iter().flatten().map(|(name, value)| (name.clone(), text(value).into()))
}

fn path_with(folder: &Path) -> String {
    format!("{}:{}", folder.display(), std::env::var("PATH").unwrap())
}

/// The exit code of a script or of a whole pipeline, and all that it printed.
type Ending = (i32, String);

/// A CI runner with a checkout of the chart. It has no crashloop-breaker until the recipe has installed that.
struct Runner {
    space: Space,
    variables: Variables,
    archive_url: String,
}

impl Runner {
    /// `helm` is the variable that names Helm 3 or 4, and `broken` is the chart's value.
    fn new(helm: &str, broken: &str) -> Self {
        let space = Space::new("recipe");
        let home = space.file("").display().to_string();
        // The archive holds a link, because packing the program would take longer than the deploy.
        run(&format!(
            "cp -r tests/fixtures/shop-chart {home}/chart && cd {home} && mkdir tools && ln -s \"${helm}\" tools/helm
            ln -s {BINARY} crashloop-breaker && tar -czf release.tar.gz crashloop-breaker"
        ));
        space.write("chart/values.yaml", json!({"broken": broken}));
        let path = path_with(&space.file("tools"));
        let variables = [("PATH", &path), ("HOME", &home), ("TMPDIR", &home)];
        let variables = variables.map(|(name, value)| (name.into(), value.clone())).into();
        Self { space, variables, archive_url: format!("file://{home}/release.tar.gz") }
    }

    fn set(&mut self, name: &str, value: impl Into<String>) {
        self.variables.insert(name.into(), value.into());
    }

    fn run(&self, shell: &str, script: &str, more: Variables) -> Ending {
        let output = Command::new(shell)
            .args(["-ec", &format!("exec 2>&1\n{script}")])
            .current_dir(self.space.file(""))
            .env_clear()
            .envs(&self.variables)
            .envs(more)
            .env("NAMESPACE", &self.space.name)
            .output()
            .unwrap();
        (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
    }

    /// Each step has a shell of its own, and leaves variables to the later ones in two files.
    fn github(&mut self) -> Ending {
        let workflow = example("ci/github-actions.yml");
        self.variables.extend(variables(&workflow["env"]));
        self.set("GITHUB_ACTIONS", "true");
        self.set("RUNNER_TEMP", self.variables["HOME"].clone());
        let kubeconfig = fs::read_to_string(std::env::var("KUBECONFIG").unwrap()).unwrap();
        let mut log = String::new();
        for step in items(&workflow["jobs"]["deploy"]["steps"]).iter().filter(|step| step["uses"].is_null()) {
            let (paths, exports) = (self.space.write("paths", ""), self.space.write("exports", ""));
            self.set("GITHUB_PATH", &paths);
            self.set("GITHUB_ENV", &exports);
            let own = variables(&step["env"]).map(|(name, expression)| match expression.as_str() {
                "${{ vars.CRASHLOOP_BREAKER_URL }}" => (name, self.archive_url.clone()),
                "${{ secrets.KUBECONFIG }}" => (name, kubeconfig.clone()),
                _ => panic!("the runner does not know {expression}"),
            });
            let (code, output) = self.run("bash", text(&step["run"]), own.collect());
            log += &output;
            if code != 0 {
                return (code, log);
            }
            for folder in fs::read_to_string(paths).unwrap().lines() {
                self.set("PATH", format!("{folder}:{}", self.variables["PATH"]));
            }
            for line in fs::read_to_string(exports).unwrap().lines() {
                let (name, value) = line.split_once('=').unwrap();
                self.set(name, value);
            }
        }
        (0, log)
    }

    /// All commands share one shell, which need not be bash.
    fn gitlab(&mut self) -> Ending {
        let job = example("ci/gitlab-ci.yml")["deploy"].take();
        self.variables.extend(variables(&job["variables"]));
        self.set("CRASHLOOP_BREAKER_URL", self.archive_url.clone());
        self.set("KUBECONFIG", std::env::var("KUBECONFIG").unwrap());
        let commands = items(&job["before_script"]).iter().chain(items(&job["script"]));
        self.run("sh", &Vec::from_iter(commands.map(text)).join("\n"), Variables::new())
    }
}

#[test]
fn the_pipelines_pass_a_good_deploy_and_say_why_a_bad_one_fails() {
    let cases: [(&str, i32, &[&str]); 3] = [
        ("nothing", 0, &["The deploy has passed", "deployment/api: Ready."]),
        ("api", 3, &["The deploy has failed", "deployment/api: Failed.", "needs the variable DATABASE_URL"]),
        ("migrate", 1, &["/migrate is failing", "needs the variable SCHEMA_NAME"]),
    ];
    thread::scope(|scope| {
        for (broken, expected_code, words) in cases {
            for (is_github, helm) in [(true, "HELM4"), (false, "HELM3")] {
                scope.spawn(move || {
                    let mut runner = Runner::new(helm, broken);
                    let (code, log) = if is_github { runner.github() } else { runner.gitlab() };
                    assert_eq!(code, expected_code, "{log}");
                    assert_has(&log, words);
                    let annotations = Vec::from_iter(log.lines().filter(|line| line.starts_with("::")));
                    assert_eq!(annotations.len(), usize::from(is_github && broken == "api"), "{log}");
                    for annotation in annotations {
                        assert_has(annotation, &["::error title=deployment/api%3A Failed::", "DATABASE_URL"]);
                    }
                });
            }
        }
    });
}

/// What the plugin has put on the screen by the time that it waits for Enter.
fn press_shortcut(plugin: &Value, values: &[(&str, &str)]) -> String {
    let pasted = |argument: &Value| {
        values.iter().fold(text(argument).to_owned(), |argument, (key, value)| argument.replace(key, value))
    };
    let (mut screen, writer) = std::io::pipe().unwrap();
    let mut child = Command::new(text(&plugin["command"]))
        .args(items(&plugin["args"]).iter().map(pasted))
        .env("PATH", path_with(Path::new(BINARY).parent().unwrap()))
        .env_remove("KUBECONFIG")
        .stdin(Stdio::piped())
        .stdout(writer.try_clone().unwrap())
        .stderr(writer)
        .spawn()
        .unwrap();
    let (mut shown, mut byte) = (Vec::new(), [0]);
    while !shown.ends_with(b"go back to k9s. ") {
        assert_eq!(screen.read(&mut byte).unwrap(), 1, "{}", String::from_utf8_lossy(&shown));
        shown.extend(byte);
    }
    assert_eq!(child.try_wait().unwrap(), None, "k9s would clear the screen now");
    child.stdin.take().unwrap().write_all(b"\n").unwrap();
    assert!(child.wait().unwrap().success());
    String::from_utf8(shown).unwrap()
}

#[test]
fn the_k9s_plugin_explains_every_kind_in_its_scopes() {
    let plugin = example("k9s/plugins.yaml")["plugins"]["crashloop-breaker-explain"].take();
    let space = Space::new("k9s");
    // They share one name, so that only the kind tells them apart.
    let crash = "echo 'fatal: DATABASE_URL is not set'; exit 1";
    let bot = || Manifest::new("bot").script(crash);
    let app = space.deploy(&bot());
    let pod = wait_for("its pod", || app.pods().pop());
    let _ = &*played_argo::CRD;
    space.deploy(&bot().replicas(0).stateful("Parallel"));
    space.deploy(&bot().replicas(0).rollout());
    space.deploy(&bot().per_node().pod(json!({"nodeSelector": {"absent": "label"}})));
    space.deploy(&bot().scheduled("0 0 29 2 *", "Never").script(crash));
    space.kubectl("create job bot --from cronjob/bot");

    // The context is not the current one, and a shell would take its name apart.
    let context = r#"Bob's "shop" $(exit) `exit`; *"#;
    let mut config: Value = serde_json::from_str(&run("kubectl config view --raw -o json")).unwrap();
    config["contexts"][0]["name"] = context.into();
    let kubeconfig = space.write("kube config", config);
    let explain = |resource: &str, name: &str| {
        let values = [
            ("$RESOURCE_NAME", resource),
            ("$NAMESPACE", &space.name),
            ("$NAME", name),
            ("$CONTEXT", context),
            ("$KUBECONFIG", &kubeconfig),
        ];
        press_shortcut(&plugin, &values)
    };

    for resource in items(&plugin["scopes"]).iter().map(text) {
        let (kind, name, is_crashing) = match resource {
            "deployments" => ("Deployment", "bot", true),
            "statefulsets" => ("StatefulSet", "bot", false),
            "daemonsets" => ("DaemonSet", "bot", false),
            "jobs" => ("Job", "bot", true),
            "cronjobs" => ("CronJob", "bot", false),
            "rollouts" => ("Rollout", "bot", false),
            "pods" => ("Pod", text(&pod["metadata"]["name"]), true),
            _ => panic!("no workload stands for the scope {resource}"),
        };
        assert_has(&explain(resource, name), &[&format!("{kind} {}/{name} ", space.name)]);
        if is_crashing {
            space.until("the cause", || explain(resource, name).contains("needs the variable DATABASE_URL"));
        }
    }
    assert_has(&explain("deployments", "gone"), &["has no workload named"]);
}
