//! The wait for one workload.

use std::{collections::BTreeSet, time::Duration};

use super::{
    Now, Outcome, Status,
    attempt::Attempt,
    deploy::{Images, Kind, Name},
    inquiry::{Answer, Inquiry},
    patience::Activity,
    progress,
    store::View,
};
use crate::{
    api::{BreakerStatus, Time},
    scan::Report,
};

pub struct Gate {
    pub name: Name,
    pub status: Status,
    /// Of the breaker, if that has stopped it.
    pub breaker: Option<BreakerStatus>,
    /// How often a newer deploy has replaced the one that was waited for.
    pub times_overtaken: u32,
    /// Those of the manifest. Until the workload has them, it still shows an earlier deploy.
    awaited_images: Images,
    uid: Option<String>,
    attempt: Option<Attempt>,
    /// The labels of the revisions that came before the present template.
    earlier_revisions: BTreeSet<String>,
    /// The attempt that a change of the template has ended, until it is known whether that was a rollback.
    replaced: Option<Attempt>,
}

impl Gate {
    pub fn new(name: Name, awaited_images: Images) -> Self {
        Self {
            name,
            awaited_images,
            status: Status::default(),
            breaker: None,
            times_overtaken: 0,
            uid: None,
            attempt: None,
            earlier_revisions: BTreeSet::new(),
            replaced: None,
        }
    }

    /// A pass can still be lost while other workloads are waited for.
    fn is_final(&self) -> bool {
        self.status.outcome.is_failure() || self.status.outcome == Outcome::Completed
    }

    /// Why its pods fail or are not Ready, as last found.
    pub fn report(&self) -> Option<&Report> {
        self.attempt.as_ref()?.report().filter(|_| !self.status.outcome.is_pass())
    }

    pub(super) fn activity(&self) -> Activity {
        let is_on_its_way = self.attempt.as_ref().is_some_and(Attempt::is_on_its_way);
        match self.name.kind {
            _ if !is_on_its_way || self.status.outcome != Outcome::Undecided => Activity::Nothing,
            Kind::Job => Activity::RunningJob,
            _ => Activity::Starting,
        }
    }

    pub(super) fn look(&mut self, view: Option<&View>, others: Activity, stable_for: Duration, now: Now) {
        if self.is_final() {
            return;
        }
        let is_same = |view: &&View| self.uid.as_ref().is_none_or(|uid| *uid == view.deploy.count.uid);
        let Some(view) = view.filter(is_same) else { return self.status = progress::deleted() };
        self.uid = Some(view.deploy.count.uid.clone());
        self.breaker = view.breaker.filter(|breaker| breaker.is_tripped()).cloned();
        self.status = match self.follow_template(view, now.time) {
            Ok(attempt) => attempt.look(view, others, stable_for, now),
            Err(status) => status,
        };
    }

    /// The error is the status of a workload whose pods are not the ones to judge.
    fn follow_template(&mut self, view: &View, now: Time) -> Result<&mut Attempt, Status> {
        let template = &view.template_holder.template;
        if let Some(words) =
            other_image(&self.awaited_images, &template.images).filter(|_| !view.deploy.is_deleted)
        {
            return Err(Status::undecided(words));
        }
        self.awaited_images.clear();
        if let Some(ended) = self.attempt.take_if(|attempt| attempt.template_hash != template.hash) {
            self.replaced.get_or_insert(ended);
        }
        let present = view.present_revision().map(|revision| &revision.label);
        if let Some(label) = present {
            if self.replaced.is_some() && self.earlier_revisions.contains(label) {
                self.attempt = self.replaced.take();
                return Err(Status::new(Outcome::RolledBack, "It was rolled back to an earlier revision."));
            }
            self.times_overtaken += u32::from(self.replaced.take().is_some());
            self.earlier_revisions.insert(label.clone());
        }
        // Later on, a revision's watch can run ahead of the workload's, and show a newer one.
        if self.attempt.is_none() && self.replaced.is_none() {
            self.earlier_revisions.extend(view.revisions.iter().map(|revision| revision.label.clone()));
        }
        Ok(self.attempt.get_or_insert_with(|| Attempt::new(view, now)))
    }

    /// While the cluster is out of sight, nothing counts as stable.
    pub(super) fn lose_sight(&mut self) {
        if !self.is_final() {
            self.attempt.iter_mut().for_each(Attempt::lose_sight);
            self.status = Status::undecided("The API server is out of reach.");
        }
    }

    pub(super) fn attempt(&self) -> Option<&Attempt> {
        self.attempt.as_ref()
    }

    pub(super) fn inquire(&mut self, view: &View, now: Time) -> Option<Inquiry> {
        let attempt = self.attempt.as_mut()?;
        (attempt.template_hash == view.template_holder.template.hash)
            .then(|| attempt.inquire(&self.name, view, now))
    }

    pub(super) fn learn(&mut self, answer: Answer) {
        let mut attempts = self.attempt.iter_mut().chain(&mut self.replaced);
        if let Some(attempt) = attempts.find(|attempt| attempt.template_hash == answer.template_hash) {
            attempt.learn(answer);
        }
    }
}

/// Says which container does not have the manifest's image, if there is one.
fn other_image(awaited: &Images, live: &Images) -> Option<String> {
    // An admission webhook may have pinned the digest, or have put a mirror in front.
    let is_same = |live: &str, awaited: &str| {
        let undigested = live.split('@').next().unwrap_or(live);
        [live, undigested].iter().any(|live| *live == awaited || live.ends_with(&format!("/{awaited}")))
    };
    awaited.iter().find_map(|(container, image)| match live.get(container) {
        Some(live) if is_same(live, image) => None,
        Some(live) => {
            Some(format!("The manifest has not been applied: container {container} has {live}, not {image}."))
        }
        None => Some(format!("The manifest has not been applied: there is no container {container}.")),
    })
}
