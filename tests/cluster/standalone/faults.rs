use std::{
    fmt::Debug,
    sync::atomic::{AtomicUsize, Ordering},
};

use parking_lot::Mutex;

use super::{
    life::{Kind, Outcome, live},
    rollout_life::{self, Action},
};
use crate::support::{
    proxy::{Fault, Proxy, Refusal},
    sweeps_all,
};

const FAULTS: [Fault; 6] = [
    Fault::KillBefore,
    Fault::KillAfter,
    Fault::Answer(409),
    Fault::Answer(429),
    Fault::Answer(500),
    Fault::LoseReply,
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Life {
    Of(Kind),
    BadRollout(Action),
}

const LIVES: [Life; 7] = [
    Life::Of(Kind::Deployment),
    Life::Of(Kind::StatefulSet),
    Life::Of(Kind::CronJob),
    Life::BadRollout(Action::Contain),
    Life::BadRollout(Action::Rollback),
    Life::Of(Kind::DeploymentThatKeepsItsCount),
    Life::Of(Kind::Rollout),
];

impl Life {
    fn live(self, name: &str, strike: impl Fn(&Proxy)) -> Outcome {
        match self {
            Self::Of(kind) => live(kind, name, |_| (), |_, proxy| strike(proxy)),
            Self::BadRollout(action) => rollout_life::live(action, name, strike),
        }
    }

    /// Parts of the URLs that it writes to.
    fn writes(self) -> Vec<&'static str> {
        let own: &[&str] = match self {
            Self::Of(Kind::CronJob) => &[],
            Self::Of(Kind::Deployment) => &["/scale", "/endpointslices", "/configmaps"],
            Self::Of(Kind::StatefulSet) => &["/pods/", "/statefulsets/", "/endpointslices", "/configmaps"],
            Self::Of(_) => &["/pods/", "/replicasets/", "/endpointslices", "/configmaps"],
            Self::BadRollout(Action::Contain) => &["/replicasets/", "/pods/"],
            Self::BadRollout(Action::Rollback) => &["/deployments/bot?"],
        };
        [own, &["/events", "/bot/status", "/crashloopbreakers/bot?"]].concat()
    }
}

/// Lives once for each case, with `strike` before every step. Returns the number of faults.
fn live_each<T: Debug + Send>(cases: Vec<(Life, T)>, strike: impl Fn(&T, &Proxy) + Sync) -> usize {
    let (cases, faults) = (Mutex::new(cases), AtomicUsize::new(0));
    let next = || cases.lock().pop();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                while let Some((life, case)) = next() {
                    let outcome = life.live(&format!("{case:?}"), |proxy| strike(&case, proxy));
                    faults.fetch_add(outcome.faults, Ordering::Relaxed);
                }
            });
        }
    });
    faults.into_inner()
}

#[test]
fn a_lasting_refusal_of_any_write_changes_no_outcome() {
    let codes = [400, 403, 422, 500];
    let cases: Vec<(Life, Refusal)> = if sweeps_all() {
        let pairs =
            LIVES.into_iter().flat_map(|life| life.writes().into_iter().map(move |part| (life, part)));
        pairs.flat_map(|(life, part)| codes.map(|code| (life, Refusal::lasting(part, code)))).collect()
    } else {
        let parts =
            ["/scale", "/endpointslices", "/events", "/pods/", "/bot/status", "/pods/", "/replicasets/"];
        let refusals = parts.into_iter().zip(codes.into_iter().cycle());
        LIVES.into_iter().zip(refusals.map(|(part, code)| Refusal::lasting(part, code))).collect()
    };
    let lives = cases.len();
    let faults = live_each(cases, |case, proxy| proxy.plan.lock().refusals = vec![case.clone()]);
    println!("{faults} refusals in {lives} lives");
    assert!(faults >= 7 * lives, "too few refusals struck");
}

/// One life has the same fault at the nth write of each of its steps, so all n cover every write.
#[test]
fn a_fault_at_any_write_changes_no_outcome() {
    let writes = |life: Life| life.live("no fault", |_| ()).most_writes_in_a_step;
    let mut random = fastrand::Rng::with_seed(1);
    let cases: Vec<(Life, (usize, Fault))> = if sweeps_all() {
        let places = LIVES.into_iter().flat_map(|life| (0..writes(life)).map(move |nth| (life, nth)));
        places.flat_map(|(life, nth)| FAULTS.map(|fault| (life, (nth, fault)))).collect()
    } else {
        // Every step has at least five writes.
        LIVES.into_iter().zip(FAULTS.into_iter().cycle().map(|fault| (random.usize(..5), fault))).collect()
    };
    let lives = cases.len();
    let faults = live_each(cases, |case, proxy| proxy.plan.lock().fault = Some(*case));
    println!("{faults} faults in {lives} lives");
    assert!(faults >= 2 * lives, "too few faults struck");
}

#[test]
fn dropped_watches_change_no_outcome() {
    live(Kind::Deployment, "dropped watches", |_| (), |_, proxy| proxy.drop_watches());
}

#[test]
fn expired_watches_change_no_outcome() {
    assert!(live(Kind::Deployment, "expired watches", |_| (), |_, proxy| proxy.expire_watches()).faults > 0);
}

#[test]
fn one_kind_lagging_behind_the_others_changes_no_outcome() {
    std::thread::scope(|scope| {
        for kind in ["pods", "deployments", "crashloopbreakers"] {
            let slow_down = move |proxy: &Proxy| proxy.plan.lock().slow_kind = Some(kind);
            scope.spawn(move || live(Kind::Deployment, &format!("slow {kind}"), slow_down, |_, _| ()));
        }
    });
}
