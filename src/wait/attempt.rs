//! The rollout of one template: what has been seen of it, and what follows from that.

use std::time::Duration;

use super::{
    Now, Outcome, Status,
    deaths::Deaths,
    deploy::{Name, Plan},
    inquiry::{Answer, Inquiry},
    patience::{Activity, Blocked, Crash, Hopes},
    progress::Progress,
    stability::{Look, Stability},
    stop::Stop,
    store::{ConfigMap, View},
};
use crate::{
    api::{Cause, Diagnosis, Stage, State, Time, spoken},
    diagnose::Outlook,
    model::{ConfigKind, Pod},
    scan::{Report, Scanner},
};

/// Most pods are Ready sooner than this, and are not worth the reads.
const FIRST_INQUIRY: Duration = Duration::from_secs(2);
/// The pauses between inquiries grow to this.
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

pub struct Attempt {
    pub template_hash: String,
    hopes: Hopes,
    deaths: Deaths,
    stability: Stability,
    stop: Stop,
    config_maps: Option<Vec<ConfigMap>>,
    most_ready: usize,
    was_paused_at_first: bool,
    is_on_its_way: bool,
    finding: Option<Finding>,
    /// When its pods should next be examined. None while there is nothing to explain.
    inquiry_due_at: Option<Time>,
}

/// The latest examination of its pods.
struct Finding {
    report: Report,
    /// When the same cause was first found, and when it was last.
    since: Time,
    until: Time,
}

impl Attempt {
    pub fn new(view: &View, now: Time) -> Self {
        let has_secret =
            view.template_holder.template.configs.iter().any(|(kind, _)| *kind == ConfigKind::Secret);
        let writes =
            view.config_maps.iter().flatten().map(|map| map.written_at.map_or(now, |at| at.min(now)));
        Self {
            template_hash: view.template_holder.template.hash.clone(),
            hopes: Hopes {
                began_at: now,
                config_changed_at: writes.max().unwrap_or_default(),
                has_unseen_config: has_secret || view.config_maps.is_none(),
                ..Hopes::default()
            },
            deaths: Deaths::default(),
            stability: Stability::default(),
            stop: Stop::default(),
            config_maps: config_maps(view),
            most_ready: 0,
            was_paused_at_first: view.deploy.is_paused,
            is_on_its_way: true,
            finding: None,
            inquiry_due_at: None,
        }
    }

    pub fn report(&self) -> Option<&Report> {
        self.finding.as_ref().map(|finding| &finding.report)
    }

    pub fn is_on_its_way(&self) -> bool {
        self.is_on_its_way
    }

    pub fn inquiry_due_at(&self) -> Option<Time> {
        self.inquiry_due_at
    }

    pub fn lose_sight(&mut self) {
        (self.stability, self.stop) = Default::default();
        self.finding.take_if(|finding| finding.report.crash.is_none());
    }

    pub fn look(&mut self, view: &View, others: Activity, stable_for: Duration, now: Now) -> Status {
        let (pods, progress) = (view.present_pods(), view.progress());
        self.note(view, &pods, others, now.time);
        let is_rolled_out = matches!(progress, Progress::Reached(_));
        if is_rolled_out {
            self.finding.take_if(|finding| finding.report.crash.is_none() && view.deploy.count.wanted > 0);
        } else {
            self.stability = Stability::default();
            self.inquiry_due_at.get_or_insert(now.time + FIRST_INQUIRY);
        }
        let look = Look {
            pods: &pods,
            liveness: &view.liveness,
            liveness_period: view.template_holder.template.liveness_period,
        };
        let is_stable = is_rolled_out && self.stability.holds(&look, stable_for, now.elapsed);
        let is_paused = view.deploy.is_paused && !(is_rolled_out && self.was_paused_at_first);
        let is_stopped = view.breaker.is_some_and(|breaker| breaker.state == State::Open);
        let is_held = is_paused || is_stopped || view.deploy.count.is_suspended;
        self.is_on_its_way = !is_rolled_out && !is_held && !self.has_own_fault(&pods);

        let by_breaker = self.stop.status(view, is_rolled_out, &self.hopes, now.time);
        match (progress, by_breaker) {
            (Progress::Ended(status), _) => status,
            (_, Some(status)) => {
                // What was seen before the breaker let go is of an earlier deploy.
                (self.finding, self.hopes.moved_at) = (None, now.time);
                status
            }
            _ if let Some(status) = self.give_up(view, &pods) => status,
            _ if is_paused => Status::undecided(self.with_cause("Someone has paused it.")),
            (Progress::Reached(status), _) if let Some(run) = self.deaths.run_to_outlast(&pods, now.time) => {
                Status::undecided(format!(
                    "{} An earlier run died after {}, so it has to outlast that.",
                    status.message,
                    spoken(run)
                ))
            }
            (Progress::Reached(status), _) if is_stable => {
                self.finding = None;
                status
            }
            (Progress::Reached(status), _) => {
                Status::undecided(format!("{} That has to last {}.", status.message, spoken(stable_for)))
            }
            (Progress::Underway(words), _) => Status::undecided(self.with_cause(&words)),
        }
    }

    fn note(&mut self, view: &View, pods: &[&Pod], others: Activity, now: Time) {
        // Until then its pods are not known, and would seem to be new when they are.
        let are_pods_known =
            view.present_revision().is_some() || matches!(view.deploy.plan, Plan::Job { .. });
        if are_pods_known && self.deaths.note(pods, now) {
            self.inquiry_due_at = Some(Time::default());
        }
        if config_maps(view) != self.config_maps {
            (self.config_maps, self.hopes.config_changed_at) = (config_maps(view), now);
        }
        let ready = pods.iter().filter(|pod| pod.is_ready()).count();
        // A pod that is ending may hold what a new one needs, such as room on a node or a lock.
        let is_draining = view.pods.iter().any(|pod| pod.metadata.deletion_timestamp >= Some(now));
        if ready > self.most_ready || is_draining {
            (self.most_ready, self.hopes.moved_at) = (ready.max(self.most_ready), now);
        }
        self.hopes.note_others(others, now);
    }

    /// Its program has crashed and is down, or has logged an error. It then holds up no other workload's failure.
    fn has_own_fault(&self, pods: &[&Pod]) -> bool {
        self.report().is_some_and(|report| match &report.cannot_start {
            Some(pod) => pod.stage() == Stage::Readiness && cause(report) != Cause::NotReady,
            None => !runs_again(report, pods) || report.outlook == Outlook::OnItsWay,
        })
    }

    fn give_up(&self, view: &View, pods: &[&Pod]) -> Option<Status> {
        let Finding { report, since, until } = self.finding.as_ref()?;
        let Report { outlook, .. } = *report;
        if view.deploy.count.wanted == 0 && !view.deploy.count.is_suspended && outlook != Outlook::OnItsWay {
            return Some(Status::new(Outcome::Failed, "It was scaled to zero while it was failing."));
        }
        let is_hopeless = match (&report.crash, &report.cannot_start) {
            // Some of its work succeeds, so its own limit on retries decides.
            _ if matches!(view.deploy.plan, Plan::Job { has_successes: true, .. }) => false,
            (Some(crash), _) => {
                let (cause, width, runs_again) =
                    (cause(report), view.deploy.width(), runs_again(report, pods));
                self.hopes.is_hopeless_crash(
                    &Crash { report: crash, cause, outlook, width, runs_again },
                    &self.deaths,
                )
            }
            (None, Some(pod)) => {
                let is_of_mask = report.row.stopped;
                self.hopes.is_hopeless_blockage(&Blocked {
                    pod,
                    outlook,
                    is_of_mask,
                    since: *since,
                    until: *until,
                })
            }
            (None, None) => false,
        };
        is_hopeless.then(|| match outlook {
            _ if report.row.stopped => Status::new(Outcome::Stopped, "A breaker has stopped it."),
            Outlook::MayHeal => Status::new(Outcome::Failed, "It was given time to recover, and has not."),
            Outlook::Doubtful => Status::new(Outcome::Failed, "Waiting is unlikely to help."),
            _ => Status::new(Outcome::Failed, "Waiting will not help."),
        })
    }

    fn with_cause(&self, words: &str) -> String {
        let diagnosis =
            self.report().filter(|report| is_telling(report)).and_then(|it| it.row.diagnosis.as_ref());
        match (diagnosis.and_then(Diagnosis::lead), self.report().and_then(|report| report.crash.as_ref())) {
            (Some(summary), _) => format!("{words} {summary}"),
            (None, Some(crash)) => format!("{words} It has ended with code {}.", crash.exit_code),
            (None, None) => words.into(),
        }
    }

    pub fn inquire(&mut self, name: &Name, view: &View, now: Time) -> Inquiry {
        let pause = (now.since(self.hopes.began_at) / 10).clamp(FIRST_INQUIRY, LONGEST_PAUSE);
        self.inquiry_due_at = (!matches!(view.progress(), Progress::Reached(_))).then_some(now + pause);
        let mut scanner = Scanner::live(now);
        for pod in view.present_pods() {
            scanner.add(pod.clone());
        }
        if view.present_revision().is_some() || matches!(view.deploy.plan, Plan::Job { .. }) {
            view.headcounts().into_iter().for_each(|count| scanner.add_workload(count));
        }
        Inquiry { name: name.clone(), template_hash: self.template_hash.clone(), scanner }
    }

    pub fn learn(&mut self, Answer { asked_at, report, .. }: Answer) {
        // A crash says more than pods that are gone, or than the next pod's start.
        let knows_crash = self.report().is_some_and(|known| known.crash.is_some());
        if knows_crash && !report.as_ref().is_some_and(is_telling) {
            return;
        }
        let Some(report) = report else { return self.finding = None };
        if report.outlook == Outlook::OnItsWay {
            self.hopes.moved_at = asked_at;
        }
        let is_same = |known: &&Finding| {
            cause(&known.report) == cause(&report) && known.report.outlook != Outlook::OnItsWay
        };
        let since = self.finding.as_ref().filter(is_same).map_or(asked_at, |known| known.since);
        self.finding = Some(Finding { report, since, until: asked_at });
    }
}

fn config_maps(view: &View) -> Option<Vec<ConfigMap>> {
    Some(view.config_maps.as_ref()?.iter().copied().cloned().collect())
}

/// It shows more than that a pod is starting, or is gone.
fn is_telling(report: &Report) -> bool {
    let is_confirmed = report.row.diagnosis.as_ref().is_some_and(|diagnosis| diagnosis.confirmed);
    match &report.cannot_start {
        Some(_) => is_confirmed || report.outlook != Outlook::OnItsWay,
        None => report.row.pods > 0,
    }
}

fn cause(report: &Report) -> Cause {
    report.row.diagnosis.as_ref().map(|diagnosis| diagnosis.cause).unwrap_or_default()
}

/// The container that crashed has been started again, or its pod has been replaced.
fn runs_again(report: &Report, pods: &[&Pod]) -> bool {
    let Some(crash) = &report.crash else { return false };
    match pods.iter().find(|pod| pod.metadata.name == crash.pod && !pod.has_ended()) {
        Some(pod) => pod.containers().any(|it| it.name == crash.container && it.is_running()),
        None => pods.iter().any(|pod| !pod.is_leaving()),
    }
}
