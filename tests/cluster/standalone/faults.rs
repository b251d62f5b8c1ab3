use std::{
    fmt::Debug,
    sync::atomic::{AtomicUsize, Ordering},
};

use parking_lot::Mutex;

use super::life::{Kind, live};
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

const KINDS: [Kind; 3] = [Kind::Deployment, Kind::StatefulSet, Kind::CronJob];

/// Lives once for each case, with `strike` before every step. Returns the number of faults.
fn live_each<T: Debug + Send>(cases: Vec<(Kind, T)>, strike: impl Fn(&T, &Proxy) + Sync) -> usize {
    let (cases, faults) = (Mutex::new(cases), AtomicUsize::new(0));
    let next = || cases.lock().pop();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                while let Some((kind, case)) = next() {
                    let outcome = live(kind, &format!("{case:?}"), |_| (), |_, proxy| strike(&case, proxy));
                    faults.fetch_add(outcome.faults, Ordering::Relaxed);
                }
            });
        }
    });
    faults.into_inner()
}

#[test]
fn a_lasting_refusal_of_any_write_changes_no_outcome() {
    let parts =
        ["/scale", "/endpointslices", "/configmaps", "/events", "/bot/status", "/crashloopbreakers/bot?"];
    let codes = [400, 403, 422, 500];
    let has = |kind, part: &str| kind != Kind::CronJob || !parts[..3].contains(&part);
    let cases: Vec<(Kind, Refusal)> = if sweeps_all() {
        let pairs = KINDS.into_iter().flat_map(|kind| parts.map(|part| (kind, part)));
        let pairs = pairs.filter(|(kind, part)| has(*kind, part));
        pairs.flat_map(|(kind, part)| codes.map(|code| (kind, Refusal::lasting(part, code)))).collect()
    } else {
        let kinds = [Kind::Deployment, Kind::StatefulSet, Kind::Deployment, Kind::CronJob];
        kinds
            .into_iter()
            .zip(parts.iter().zip(codes).map(|(part, code)| Refusal::lasting(part, code)))
            .collect()
    };
    let lives = cases.len();
    let faults = live_each(cases, |case, proxy| proxy.plan.lock().refusals = vec![case.clone()]);
    println!("{faults} refusals in {lives} lives");
    assert!(faults >= 7 * lives, "too few refusals struck");
}

/// One life has the same fault at the nth write of each of its steps, so all n cover every write.
#[test]
fn a_fault_at_any_write_changes_no_outcome() {
    let writes = |kind| live(kind, "no fault", |_| (), |_, _| ()).most_writes_in_a_step;
    let mut random = fastrand::Rng::with_seed(1);
    let cases: Vec<(Kind, (usize, Fault))> = if sweeps_all() {
        let places = KINDS.into_iter().flat_map(|kind| (0..writes(kind)).map(move |nth| (kind, nth)));
        places.flat_map(|(kind, nth)| FAULTS.map(|fault| (kind, (nth, fault)))).collect()
    } else {
        // Every step has at least five writes.
        KINDS.into_iter().cycle().zip(FAULTS.map(|fault| (random.usize(..5), fault))).collect()
    };
    let lives = cases.len();
    let faults = live_each(cases, |case, proxy| proxy.plan.lock().fault = Some(*case));
    println!("{faults} faults in {lives} lives");
    assert!(faults >= 3 * lives, "too few faults struck");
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
