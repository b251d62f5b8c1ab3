//! How long a fix waits for its replicas when the operator is busy.

use std::time::Duration;

use crate::{
    gauge::{self, milliseconds, patiently, percentile},
    latency::watch_replicas,
    population,
    support::*,
};

const SAMPLES: usize = 10;

/// From the end of the deploy's write. `meanwhile` runs right after that.
fn wait_of_fix(app: &App, meanwhile: impl FnOnce()) -> f64 {
    let counts = watch_replicas(app);
    counts.recv().unwrap();
    app.deploy_revision("fixed");
    milliseconds(|| {
        meanwhile();
        while counts.recv_timeout(Duration::from_mins(5)).unwrap() == 0 {}
    })
}

pub fn run() {
    // Where the count is kept, a fix does not wait for the operator at all.
    gauge::have_policy_stop_with("ScaleToZero");
    let operator = gauge::operator("");
    let space = Space::new("fixes");
    let apps: Vec<App> =
        (0..4 * SAMPLES).map(|index| space.deploy(&population::manifest(&format!("app-{index}")))).collect();
    apps.iter().for_each(App::crash_until_open);
    let mut groups = apps.chunks(SAMPLES);
    let mut waits =
        |wait: &mut dyn FnMut(&App) -> f64| -> Vec<f64> { groups.next().unwrap().iter().map(wait).collect() };
    let others = population::populate(3, |manifest| manifest, 1);
    gauge::await_quiet_cluster();

    let mut after_a_pause = |app: &App| {
        std::thread::sleep(Duration::from_millis(250));
        wait_of_fix(app, || ())
    };
    let calm = percentile(&waits(&mut after_a_pause), 50);
    println!("a fix's calm wait: median {calm:.1} ms");
    let print = |when: &str, waits: Vec<f64>| {
        let (median, worst) = (percentile(&waits, 50), percentile(&waits, 100));
        println!(
            "{when}: median {median:.0} ms ({:.1} x), worst {worst:.0} ms ({:.1} x)",
            median / calm,
            worst / calm
        );
    };

    population::crash_all(&others);
    print("while 300 others crash", waits(&mut after_a_pause));
    let trips = || operator.log().matches("reason=\"CrashLooping\"").count() - apps.len();
    println!("{} of the 300 had tripped by the last fix", trips());
    patiently(|| trips() >= 300);
    gauge::await_idle(&operator);
    drop(operator);

    let mut just_after_a_restart = |app: &App| {
        let operator = gauge::spawn_operator("");
        until("the operator to lead", || operator.log().contains("leading"));
        wait_of_fix(app, || ())
    };
    print("just after a restart, beside 300 open breakers", waits(&mut just_after_a_restart));
    let mut before_a_restart = |app: &App| {
        let mut _operator = None;
        wait_of_fix(app, || _operator = Some(gauge::spawn_operator("")))
    };
    print("deployed while no operator ran, from the start of its process", waits(&mut before_a_restart));
}
