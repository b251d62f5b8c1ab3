//! How far a workload's present revision has come, going by one look at it.

use super::{
    Outcome, Status,
    deploy::{ArgoStep, Plan},
    store::{Revision, View},
};
use crate::model::{Headcount, JobEnd, Pod};

pub enum Progress {
    Underway(String),
    /// It passes if it stays so.
    Reached(Status),
    /// Nothing that follows can change the result.
    Ended(Status),
}

impl<'a> View<'a> {
    /// Its controller has seen the template.
    pub fn is_observed(&self) -> bool {
        let has_seen_reference = match &self.deploy.plan {
            Plan::Argo { reference: Some(it), .. } => {
                it.observed_generation >= Some(self.template_holder.generation)
            }
            _ => true,
        };
        self.deploy.is_observed && has_seen_reference
    }

    /// None until its controller has made a revision of the template, and for a Job.
    pub fn present_revision(&self) -> Option<&'a Revision> {
        let deploy = self.deploy;
        let is_present = |revision: &&Revision| match &deploy.present_label {
            Some(label) => revision.label == *label,
            // Equal templates can differ in their text, as `1Gi` and `1073741824` do.
            None => {
                revision.template_hash == deploy.template.hash
                    || (revision.number.is_some() && revision.number == deploy.present_number)
            }
        };
        let present =
            self.revisions.iter().copied().filter(is_present).max_by_key(|revision| revision.number);
        present.filter(|_| self.is_observed())
    }

    pub fn present_pods(&self) -> Vec<&'a Pod> {
        let label = self.present_revision().map(|revision| &revision.label);
        let is_job = matches!(self.deploy.plan, Plan::Job { .. });
        let is_present = |pod: &&Pod| is_job || (label.is_some() && pod.revision_label() == label);
        self.pods.iter().copied().filter(is_present).collect()
    }

    /// What shows that pods of the present revision are missing. A Deployment can still show an earlier one's refusal.
    pub fn headcounts(&self) -> Vec<Headcount> {
        let own = self.deploy.count.clone();
        match self.present_revision().and_then(|revision| revision.count.clone()) {
            Some(set) => vec![Headcount { lacks_pods_since: None, refusal: None, ..own }, set],
            None => vec![own],
        }
    }

    pub fn progress(&self) -> Progress {
        let deploy = self.deploy;
        match (&deploy.plan, &deploy.count.end) {
            (_, Some(JobEnd::Succeeded)) => {
                Progress::Ended(Status::new(Outcome::Completed, "It has succeeded."))
            }
            (_, Some(JobEnd::Failed { reason, .. })) => Progress::Ended(Status::new(
                Outcome::Failed,
                format!("Its controller has given up ({reason})."),
            )),
            _ if deploy.is_deleted => Progress::Ended(deleted()),
            _ if !self.is_observed() => {
                Progress::Underway("Its controller has not seen the change yet.".into())
            }
            (Plan::Job { .. }, _) if deploy.count.is_suspended => {
                Progress::Underway("It is suspended.".into())
            }
            (Plan::Job { .. }, _) => Progress::Underway("It has not finished yet.".into()),
            (Plan::Argo { step: ArgoStep::Aborted(why), .. }, _) => Progress::Ended(Status::new(
                Outcome::Aborted,
                format!("Its update was aborted. {why}").trim(),
            )),
            (Plan::Argo { step: ArgoStep::Invalid(why), .. }, _) => {
                Progress::Underway(format!("Its controller refuses it. {why}"))
            }
            _ if deploy.count.wanted == 0 => {
                let why = if deploy.count.kind == "DaemonSet" {
                    "No node matches it"
                } else {
                    "It has zero replicas"
                };
                Progress::Reached(Status::new(Outcome::ScaledToZero, format!("{why}, so no pod was tried.")))
            }
            _ => self.progress_of_pods(),
        }
    }

    fn progress_of_pods(&self) -> Progress {
        let Some(revision) = self.present_revision() else {
            return Progress::Underway("Its controller has not started the new pods yet.".into());
        };
        let staying = self.pods.iter().copied().filter(|pod| !pod.is_leaving());
        let (new, old): (Vec<&Pod>, Vec<&Pod>) =
            staying.partition(|pod| pod.revision_label() == Some(&revision.label));
        let (kept, outdated): (Vec<&Pod>, Vec<&Pod>) = old.into_iter().partition(|pod| self.keeps(pod));
        let (plan, all) = (&self.deploy.plan, self.deploy.count.wanted as usize);
        let due = match plan {
            Plan::Argo { step: ArgoStep::PlannedPause, .. } => {
                revision.count.as_ref().map_or(all, |set| set.wanted as usize)
            }
            Plan::Argo { .. } => all,
            _ => all.saturating_sub(kept.len()),
        };
        let ready = new.iter().filter(|pod| pod.is_ready()).count();
        let count = format!(
            "{ready} of {} new pods {} Ready.",
            due.max(new.len()),
            if ready == 1 { "is" } else { "are" }
        );
        if ready < due.max(new.len()) || !outdated.is_empty() {
            return Progress::Underway(count + &self.about_outdated(&outdated, ready == new.len()));
        }
        let untried = |outcome, why: &str| {
            Progress::Reached(Status::new(
                outcome,
                format!("{why} Only {ready} of its {all} pods were tried."),
            ))
        };
        match plan {
            Plan::Argo { step: ArgoStep::PlannedPause, .. } => {
                untried(Outcome::PlannedPause, "Its update has reached a planned pause.")
            }
            Plan::Argo { step: ArgoStep::Underway, .. } => {
                Progress::Underway(format!("{count} Its controller has not promoted them yet."))
            }
            Plan::OnDelete if !kept.is_empty() => {
                untried(Outcome::OnDelete, "A pod is updated only when someone deletes it.")
            }
            Plan::Partition(_) if !kept.is_empty() => {
                untried(Outcome::Partitioned, "Its partition holds the update back.")
            }
            _ if (self.deploy.available as usize) < due => Progress::Underway(count),
            _ => Progress::Reached(Status::new(Outcome::Ready, count)),
        }
    }

    /// Whether this pod of an earlier revision is meant to stay.
    fn keeps(&self, pod: &Pod) -> bool {
        let ordinal = || pod.metadata.name.rsplit('-').next()?.parse::<u64>().ok();
        match self.deploy.plan {
            // Argo scales the earlier pods down in its own time.
            Plan::OnDelete | Plan::Argo { .. } => true,
            Plan::Partition(first) => ordinal().is_some_and(|ordinal| ordinal < first),
            Plan::All | Plan::Job { .. } => false,
        }
    }

    fn about_outdated(&self, outdated: &[&Pod], are_new_pods_ready: bool) -> String {
        let is_idle = are_new_pods_ready && !self.pods.iter().any(|pod| pod.is_leaving());
        let in_the_way =
            outdated.iter().find(|pod| !pod.is_ready() && pod.controlled_by("StatefulSet").is_some());
        match (in_the_way.filter(|_| is_idle), outdated.len()) {
            (Some(pod), _) => format!(
                " Its earlier pod {} is not Ready, and a StatefulSet may wait for that until someone deletes it.",
                pod.metadata.name
            ),
            (None, 0) => String::new(),
            (None, 1) => " 1 earlier pod is left.".into(),
            (None, count) => format!(" {count} earlier pods are left."),
        }
    }
}

pub fn deleted() -> Status {
    Status::new(Outcome::Deleted, "It was deleted during the wait.")
}
