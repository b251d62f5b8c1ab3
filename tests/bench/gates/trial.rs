//! One case in its own namespace: the steps before, the deploy, and every gate watching it at once.

use std::{
    fs::{self, File},
    path::Path,
    process::{Command, Stdio},
    sync::mpsc::Sender,
    thread,
    time::{Duration, Instant},
};

use super::{
    Settings,
    case::{Case, Step},
    manifests,
    readiness::Readiness,
    tools::{self, Deploy, Tool},
};
use crate::support::*;

pub struct Outcome<'a> {
    pub case: &'a Case,
    pub verdicts: Vec<Verdict>,
    /// How long after the earliest right moment `wait` ended, if a pod became Ready or succeeded.
    pub wait_lag_seconds: Option<f64>,
}

pub struct Verdict {
    pub tool: Tool,
    /// It is -1 if a signal ended the tool.
    pub exit_code: i32,
    /// Since the deploy was applied.
    pub seconds: f64,
    pub stdout: String,
    pub stderr: String,
}

/// `taking_steps` is dropped after the case's last step.
pub fn run<'a>(
    case: &'a Case,
    settings: &Settings,
    readiness: &Readiness,
    taking_steps: Sender<()>,
) -> Outcome<'a> {
    // The name must not give the cause away, since the tools print it.
    let space = Space::new("gate");
    let folder = settings.output.join(case.title());
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    case.before.iter().for_each(|step| prepare(step, &space));

    let chart = manifests::write_chart(&case.deploy, &space);
    let timeout_seconds = settings.timeout_seconds;
    let deploy = Deploy { namespace: &space.name, chart: &chart, objects: &case.deploy, timeout_seconds };
    let (applied_at, ends) = thread::scope(|scope| {
        let (deploy, folder) = (&deploy, &folder);
        let start = |tool: Tool| (tool, scope.spawn(move || run_gate(tool, deploy, folder)));
        let mut gates = Vec::new();
        if settings.tools.contains(&Tool::Helm) {
            gates.push(start(Tool::Helm));
            while !tools::helm_has_applied(&printed(Tool::Helm, "err", folder)) {
                let log = || printed(Tool::Helm, "err", folder);
                assert!(!gates[0].1.is_finished() || tools::helm_has_applied(&log()), "{}", log());
                thread::sleep(Duration::from_millis(20));
            }
        } else {
            shell::run(&tools::helm_upgrade(&space.name, &chart));
        }
        let applied_at = Instant::now();
        gates.extend(settings.tools.iter().copied().filter(|tool| *tool != Tool::Helm).map(start));
        for step in &case.meanwhile {
            thread::sleep(Duration::from_secs(step.after).saturating_sub(applied_at.elapsed()));
            run_in(&space, &step.run);
        }
        drop(taking_steps);
        (applied_at, gates.into_iter().map(|(tool, gate)| (tool, gate.join().unwrap())).collect::<Vec<_>>())
    });
    save_state(&space, &folder);

    let since_applied = |moment: Instant| moment.duration_since(applied_at).as_secs_f64();
    let verdicts = ends.into_iter().map(|(tool, (exit_code, ended_at))| Verdict {
        tool,
        exit_code,
        seconds: since_applied(ended_at),
        stdout: printed(tool, "out", &folder),
        stderr: tools::without_debug_log(&printed(tool, "err", &folder)),
    });
    let mut outcome = Outcome { case, verdicts: verdicts.collect(), wait_lag_seconds: None };
    let (waited, due) = (outcome.of(Tool::Wait).unwrap().seconds, readiness.stable_at(&space.name));
    outcome.wait_lag_seconds = due.map(|due| waited - since_applied(due));
    outcome
}

impl Outcome<'_> {
    pub fn of(&self, tool: Tool) -> Option<&Verdict> {
        self.verdicts.iter().find(|verdict| verdict.tool == tool)
    }
}

fn prepare(step: &Step, space: &Space) {
    match step {
        Step::Release(objects) => {
            shell::run(&tools::helm_upgrade(&space.name, &manifests::write_chart(objects, space)));
        }
        Step::Apply(objects) => {
            objects.iter().for_each(|object| drop(api::create(&manifests::render(object, space))));
        }
        Step::Run(command) => run_in(space, command),
    }
}

fn run_in(space: &Space, command: &str) {
    let kubectl = r#"kubectl() { command kubectl -n "$NAMESPACE" "$@"; }"#;
    shell::run(&format!("NAMESPACE={}; {kubectl}; {command}", space.name));
}

/// Returns the exit code, and when the tool ended.
fn run_gate(tool: Tool, deploy: &Deploy, folder: &Path) -> (i32, Instant) {
    let file = |stream| File::create(folder.join(format!("{tool}.{stream}"))).unwrap();
    let mut shell = Command::new("bash");
    shell.args(["-c", &tool.command(deploy)]).stdin(Stdio::null()).stdout(file("out")).stderr(file("err"));
    (shell.status().unwrap().code().unwrap_or(-1), Instant::now())
}

fn printed(tool: Tool, stream: &str, folder: &Path) -> String {
    String::from_utf8_lossy(&fs::read(folder.join(format!("{tool}.{stream}"))).unwrap_or_default()).into()
}

/// For a reader who wants to check that the case went as it was meant to.
fn save_state(space: &Space, folder: &Path) {
    let state = space.kubectl("get deployments,statefulsets,daemonsets,jobs,pods,clb,events");
    let scan = shell::attempt(&format!("$OPERATOR scan -n {} -o json", space.name));
    fs::write(folder.join("state.txt"), state).unwrap();
    fs::write(folder.join("scan.json"), scan.unwrap_or_else(|output| output)).unwrap();
}
