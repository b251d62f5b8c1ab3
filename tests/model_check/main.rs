//! Explores every order of events around one workload, within a number of surprises.
//!
//! The operator and `release` run the real `decide`, `act` and `settle`, one request to a step. Left
//! alone, the workload trips, is probed and recovers. A surprise is anything else: a fault of a request, or
//! somebody acting at a moment of their own choosing. docs/reference/guarantees.md has the bounds.

mod api_server;
mod cluster;
mod pass;
#[path = "../../src/detect/testing.rs"]
mod pods;
mod promises;
mod surprises;
mod view;
mod world;

// `pods` finds these at the root, as it does in the library.
use crashloop_breaker::{api, model};
use stateright::{Checker, HasDiscoveries, Model, Property};

use cluster::Setup;
use pass::Replays;
use promises::Promise;
use world::{Step, World};

const USUAL_SURPRISES: u8 = 2;
const MAKES_WAY: &str = "a pod that never worked makes way for its fix";

struct Exploration {
    setup: Setup,
    surprises: u8,
    replays: Replays,
}

impl Model for Exploration {
    type State = World;
    type Action = Step;

    /// The first probe works, or it fails and the second works.
    fn init_states(&self) -> Vec<World> {
        [0, 1].map(|failed_probes| World::new(self.setup, failed_probes, self.surprises)).into()
    }

    fn actions(&self, world: &World, steps: &mut Vec<Step>) {
        steps.extend(world.steps());
    }

    fn next_state(&self, world: &World, step: Step) -> Option<World> {
        Some(world.after(step, &self.replays))
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![
            Property::always("no serving pod is taken", |_, world: &World| {
                world.keeps(Promise::ServingPodsStay)
            }),
            Property::always("no pod that holds data is taken", |_, world: &World| {
                world.keeps(Promise::DataStays)
            }),
            Property::always("no deploy is stopped", |_, world: &World| world.keeps(Promise::DeploysStay)),
            Property::always("a count that is to be kept is never written", |_, world: &World| {
                world.keeps(Promise::CountStays)
            }),
            Property::always("the saved count is an owner's", |_, world: &World| {
                world.keeps(Promise::OwnersCountIsSaved)
            }),
            Property::always("nothing is told before it has happened", |_, world: &World| {
                world.keeps(Promise::ToldIsTrue)
            }),
            Property::always("the last message matches the state", |_, world: &World| {
                world.does_last_message_match()
            }),
            Property::always(
                "in the end it has its count, and nothing of ours is left",
                |_, world: &World| world.keeps(Promise::EndsWell),
            ),
            Property::sometimes("it recovers by a probe", |_, world: &World| world.has_recovered_by_probe()),
            Property::sometimes(MAKES_WAY, |exploration: &Self, world: &World| {
                exploration.setup != Setup::Stateful || world.has_deleted_a_pod()
            }),
        ]
    }
}

fn explore(setup: Setup) {
    let surprises = std::env::var("SURPRISES").map_or(USUAL_SURPRISES, |count| count.parse().unwrap());
    let exploration = Exploration { setup, surprises, replays: Replays::default() };
    let checker = exploration.checker().finish_when(HasDiscoveries::AnyFailures).spawn_dfs().join();
    println!("{setup:?}, with up to {surprises} surprises: {} states", checker.unique_state_count());
    let mut discoveries = checker.discoveries();
    let has_recovered = discoveries.remove("it recovers by a probe").is_some();
    let has_made_way = discoveries.remove(MAKES_WAY).is_some();
    for (promise, path) in &discoveries {
        println!("Broken: {promise}");
        for (world, step) in path.clone().into_vec() {
            println!("  {}", world.describe(step));
        }
    }
    assert!(discoveries.is_empty() && has_recovered && has_made_way);
}

#[test]
fn a_scaled_workload() {
    explore(Setup::Scaled);
}

#[test]
fn a_workload_that_keeps_its_count() {
    explore(Setup::KeptCount);
}

#[test]
fn an_argo_rollout_that_an_earlier_release_left_at_zero() {
    explore(Setup::RolloutAtZero);
}

#[test]
fn a_workload_that_sleeps_under_keda() {
    explore(Setup::Sleeping);
}

#[test]
fn a_set_with_data_in_its_pods() {
    explore(Setup::Stateful);
}

#[test]
fn a_contained_rollout() {
    explore(Setup::Contained);
}

#[test]
fn a_scheduled_workload() {
    explore(Setup::Scheduled);
}
