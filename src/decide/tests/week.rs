//! The simulated figures of docs/reference/performance.md: the real rules, under the kubelet's back-off.

use std::collections::BTreeMap;

use serde_json::json;

use super::{
    by_cause::{needs_deploy, waits_for_db},
    world::World,
};
use crate::api::Time;

const HOUR: i64 = 3600;
const WEEK: i64 = 7 * 24 * HOUR;
/// Seconds from one start of a crashing container to the next, as seen on a real kubelet. Then it is 300.
const FIRST_BACK_OFFS: [i64; 6] = [1, 14, 30, 55, 90, 170];
/// From a new pod, or a start that works, to its result.
const START_UP: i64 = 5;
const SEEDS: usize = 12;

fn back_off(failed_starts: usize) -> i64 {
    FIRST_BACK_OFFS.get(failed_starts - 1).copied().unwrap_or(300)
}

/// The seconds at which a container that crashes at once is started, with no breaker.
fn unguarded_starts() -> impl Iterator<Item = i64> {
    (1..).scan(0, |second, failed_starts| Some(std::mem::replace(second, *second + back_off(failed_starts))))
}

#[derive(Clone, Copy, Default)]
struct Case {
    replicas: i32,
    was_healthy: bool,
    /// It has the chart's grace of a day.
    has_grace: bool,
    /// It is stopped as the chart's policies do it.
    keeps_count: bool,
    /// None if it never ends.
    outage: Option<i64>,
    is_cause_visible: bool,
    has_flapping_neighbour: bool,
    /// The diagnosis says that only a deploy mends it.
    needs_deploy: bool,
    /// A GitOps tool puts the count back every hour.
    has_git_ops: bool,
}

struct Simulation {
    world: World,
    case: Case,
    began: Time,
    /// By pod: its failed starts, and when the kubelet acts on it next.
    pods: BTreeMap<String, (usize, Option<i64>)>,
    /// When a container was started, by the kubelet or for a probe.
    starts: Vec<i64>,
}

impl Simulation {
    /// Runs for a week, or until the outage is over and every replica is Ready.
    fn run(case: Case, seed: usize) -> Self {
        let grace = if case.has_grace { "24h" } else { "0s" };
        let stop = if case.keeps_count { "KeepCount" } else { "ScaleToZero" };
        let mut world =
            World::with_readiness_probe(case.replicas, json!({"stop": stop,"trip": {"grace": grace}}));
        world.breaker.metadata.uid = Some(seed.to_string());
        world.facts.audience = None;
        world.has_mask = true;
        if case.was_healthy {
            (0..world.members.pods.len()).for_each(|index| world.start(index, true));
            world.pass(HOUR);
        }
        if case.is_cause_visible {
            world.set_service("db", false);
            world.diagnosis = Some(waits_for_db());
        }
        if case.needs_deploy {
            world.diagnosis = Some(needs_deploy());
        }
        let pods = world.members.pods.iter().map(|pod| (pod.metadata.uid.clone(), (0, Some(0)))).collect();
        let mut simulation = Self { began: world.facts.now, world, case, pods, starts: Vec::new() };
        while simulation.second() < WEEK && !simulation.is_back() {
            simulation.step();
        }
        simulation
    }

    fn second(&self) -> i64 {
        self.world.facts.now.0 - self.began.0
    }

    fn is_outage_over(&self) -> bool {
        self.case.outage.is_some_and(|length| self.second() >= length)
    }

    fn is_back(&self) -> bool {
        let ready = self.world.members.pods.iter().filter(|pod| pod.is_ready());
        self.is_outage_over() && ready.count() == self.case.replicas as usize
    }

    fn step(&mut self) {
        let now = self.second();
        let uids: Vec<String> = self.world.members.pods.iter().map(|pod| pod.metadata.uid.clone()).collect();
        let by_kubelet: Vec<i64> = uids
            .iter()
            .filter_map(|uid| self.pods.entry(uid.clone()).or_insert((0, Some(now + START_UP))).1)
            .collect();
        let by_operator = self.world.wake_at.map(|time| time.0 - self.began.0);
        let flap = self.case.has_flapping_neighbour.then_some(now - now % 30 + 30);
        let sync = self.case.has_git_ops.then_some(now - now % HOUR + HOUR);
        let outage_end = self.case.outage.filter(|end| *end > now);
        let next = by_kubelet
            .into_iter()
            .chain(by_operator)
            .chain(flap)
            .chain(outage_end)
            .chain(sync)
            .fold(WEEK, i64::min);
        self.world.pass(next - now);
        if sync == Some(next) && self.world.replicas() != self.case.replicas {
            self.world.scale(self.case.replicas);
        }
        if flap == Some(next) {
            self.world.set_service("flapper", next % 60 == 0);
        }
        if outage_end == Some(next) && self.case.is_cause_visible {
            self.world.set_service("db", true);
        }
        uids.iter().for_each(|uid| self.start_if_due(uid));
    }

    fn start_if_due(&mut self, uid: &str) {
        let (now, works) = (self.second(), self.is_outage_over());
        let index = self.world.members.pods.iter().position(|pod| pod.metadata.uid == uid);
        let Some((index, (failed_starts, due))) = index.zip(self.pods.get_mut(uid)) else { return };
        if *due != Some(now) {
            return;
        }
        self.starts.push(now);
        if works {
            *due = None;
            self.world.start(index, true);
        } else {
            *failed_starts += 1;
            *due = Some(now + back_off(*failed_starts));
            self.world.crash(index);
        }
    }

    /// The kubelet may start each container once more before it is scaled away.
    fn failed_starts(&self) -> usize {
        self.pods.values().map(|(failed_starts, _)| failed_starts + 1).sum()
    }
}

/// How many times fewer failed starts it makes in a week than with no breaker, for the worst seed.
fn reduction(name: &str, case: Case, seeds: usize) -> f64 {
    let unguarded = unguarded_starts().take_while(|second| *second < WEEK).count() * case.replicas as usize;
    let most = (0..seeds).map(|seed| Simulation::run(case, seed).failed_starts()).max().unwrap();
    let times = unguarded as f64 / most as f64;
    println!(
        "{name}, {} replicas: {most} failed starts instead of {unguarded}, {times:.1} times fewer",
        case.replicas
    );
    assert!(most > 30, "it was hardly probed");
    times
}

#[test]
fn a_revision_that_never_worked_makes_25_times_fewer_failed_starts_in_a_week() {
    for replicas in [1, 2, 20] {
        assert!(reduction("never worked", Case { replicas, ..Case::default() }, SEEDS) >= 25.0);
    }
}

#[test]
fn one_that_only_a_deploy_mends_makes_50_times_fewer() {
    for replicas in [1, 20] {
        assert!(
            reduction("needs a deploy", Case { replicas, needs_deploy: true, ..Case::default() }, SEEDS)
                >= 50.0
        );
    }
}

#[test]
fn with_the_count_kept_one_replica_makes_50_and_25_times_fewer_too() {
    for (needs_deploy, of_one, of_twenty) in [(true, 50.0, 20.0), (false, 25.0, 10.0)] {
        for (replicas, least) in [(1, of_one), (20, of_twenty)] {
            let case = Case { replicas, needs_deploy, keeps_count: true, ..Case::default() };
            assert!(reduction(&format!("count kept, needs a deploy: {needs_deploy}"), case, SEEDS) >= least);
        }
    }
    let case = Case { replicas: 1, keeps_count: true, was_healthy: true, has_grace: true, ..Case::default() };
    assert!(reduction("count kept, was healthy, with grace", case, SEEDS) >= 6.0);
}

#[test]
fn an_hourly_raise_by_git_ops_at_most_doubles_the_starts() {
    for (replicas, needs_deploy) in [(1, false), (20, false), (1, true), (20, true)] {
        let case = Case { replicas, needs_deploy, ..Case::default() };
        let name = format!("beside GitOps, needs a deploy: {needs_deploy}");
        let (with, without) =
            (reduction(&name, Case { has_git_ops: true, ..case }, 3), reduction("alone", case, 3));
        assert!(with * 2.0 >= without);
    }
}

#[test]
fn with_grace_what_has_worked_is_never_back_later_than_with_no_breaker() {
    for (seed, outage) in outages().enumerate().filter(|(seed, outage)| seed % 8 == 0 || *outage > 23 * HOUR)
    {
        for replicas in [1, 20] {
            let case = Case {
                replicas,
                was_healthy: true,
                has_grace: true,
                outage: Some(outage),
                ..Case::default()
            };
            let unguarded = unguarded_starts().find(|start| *start >= outage).unwrap();
            assert!(Simulation::run(case, seed).second() <= unguarded, "after {outage} s");
        }
    }
}

#[test]
fn one_that_was_healthy_makes_14_times_fewer() {
    for replicas in [1, 20] {
        assert!(
            reduction("was healthy", Case { replicas, was_healthy: true, ..Case::default() }, SEEDS) >= 14.0
        );
    }
}

#[test]
fn grace_costs_a_day_of_starts_for_what_has_worked_and_none_for_what_has_not() {
    let case = Case { replicas: 1, has_grace: true, ..Case::default() };
    assert!(reduction("never worked, with grace", case, SEEDS) >= 25.0);
    assert!(reduction("was healthy, with grace", Case { was_healthy: true, ..case }, SEEDS) >= 6.0);
}

#[test]
fn one_beside_a_service_that_flaps_every_minute_makes_20_times_fewer() {
    for replicas in [1, 20] {
        assert!(
            reduction(
                "flapping neighbour",
                Case { replicas, has_flapping_neighbour: true, ..Case::default() },
                2
            ) >= 20.0
        );
    }
}

/// From 15 minutes to a day, and at every phase of the kubelet's back-off.
fn outages() -> impl Iterator<Item = i64> {
    std::iter::successors(Some(900), |length| Some(length * 21 / 20 + 7))
        .take_while(|length| *length < 24 * HOUR)
        .chain([24 * HOUR])
}

#[test]
fn after_a_visible_return_full_service_comes_sooner_than_with_no_breaker() {
    let median_and_worst = |wait: &dyn Fn(usize, i64) -> i64| {
        let mut waits: Vec<i64> = outages().enumerate().map(|(seed, outage)| wait(seed, outage)).collect();
        waits.sort_unstable();
        (waits[waits.len() / 2], waits[waits.len() - 1])
    };
    let unguarded =
        median_and_worst(&|_, outage| unguarded_starts().find(|start| *start >= outage).unwrap() - outage);
    let guarded = median_and_worst(&|seed, outage| {
        let case = Case {
            replicas: 3,
            was_healthy: true,
            outage: Some(outage),
            is_cause_visible: true,
            ..Case::default()
        };
        Simulation::run(case, seed).second() - outage
    });
    println!(
        "seconds from a visible return to full service, median and worst: {guarded:?} instead of {unguarded:?}"
    );
    assert!(guarded.0 < unguarded.0 && guarded.1 < unguarded.1);
}

#[test]
fn after_an_unseen_return_the_next_start_comes_within_five_minutes_or_a_twelfth_of_the_outage() {
    let case = Case { replicas: 3, was_healthy: true, ..Case::default() };
    let schedules: Vec<Vec<i64>> = (0..SEEDS).map(|seed| Simulation::run(case, seed).starts).collect();
    for outage in (15..=24 * 60).map(|minutes| minutes * 60) {
        let waits =
            schedules.iter().map(|starts| starts.iter().find(|start| **start >= outage).unwrap() - outage);
        let longest = waits.max().unwrap();
        assert!(longest <= (outage / 12).max(300) * 11 / 10 + START_UP, "{longest} s after {outage} s");
        if [900, HOUR, 4 * HOUR, 24 * HOUR].contains(&outage) {
            println!(
                "after an unseen outage of {} minutes the next start comes within {longest} s",
                outage / 60
            );
        }
    }
}
