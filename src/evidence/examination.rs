//! Diagnosing what a command has found, where no breaker has read anything yet.

use futures::future::OptionFuture;

use super::{Diagnoser, Failure};
use crate::{
    api::{CannotStart, Diagnosis, LastCrash},
    detect::Blockage,
    diagnose::{self, Circumstances, Outlook, Patience},
    kinds,
    redact::Literals,
};

pub struct Examination {
    /// With the last lines of its log, redacted. None if it is down without crashing.
    pub crash: Option<LastCrash>,
    /// With what the Events add to it, and how long an ordinary start can look like that.
    pub blockage: Option<(Blockage, Patience)>,
    pub diagnosis: Diagnosis,
    pub outlook: Outlook,
}

impl Diagnoser<'_> {
    /// `blockage` is the one that the failure's `cannot_start` comes from.
    pub async fn examine(
        &self,
        failure: Failure<'_>,
        blockage: Option<Blockage>,
        around: Circumstances,
    ) -> Examination {
        let mut pod = failure.pod.cloned();
        // A pod that nothing has looked at yet cannot be explained by its template, and there can be very many.
        let is_unseen = failure.cannot_start.as_ref().is_some_and(|pod| pod.reason == CannotStart::PENDING);
        let key = pod.as_mut().and_then(kinds::claim).filter(|_| !is_unseen);
        let workload = OptionFuture::from(key.as_ref().map(|key| self.lookup.workload(key))).await.flatten();
        let (members, secrets) = match (&workload, &pod) {
            (Some(workload), _) => (self.lookup.members(workload).await, workload.template.secrets.clone()),
            (None, Some(pod)) if !is_unseen => {
                (None, Literals::of_pod_spec(&self.lookup.whole_pod(pod).await.unwrap_or_default()["spec"]))
            }
            (None, _) => {
                let creator =
                    OptionFuture::from(failure.creator.as_ref().map(|creator| self.lookup.object(creator)));
                (
                    None,
                    Literals::of_pod_spec(
                        &creator.await.flatten().unwrap_or_default()["spec"]["template"]["spec"],
                    ),
                )
            }
        };
        let mut failure = Failure {
            secrets,
            pod: pod.as_ref(),
            workload: workload.as_ref(),
            members: members.as_ref(),
            ..failure
        };
        if let Some(pod) = &mut failure.cannot_start {
            pod.message = failure.secrets.hide(&pod.message);
        }
        let log = self.log(&failure).await;
        let evidence = self.gather(&failure, self.read(&failure, log.as_ref()).await).await;
        let diagnosis = diagnose::diagnose(&evidence);
        let blockage = blockage.zip(evidence.cannot_start.clone()).map(|(mut blockage, report)| {
            if blockage.report.reason != report.reason {
                blockage = blockage.explained(&report.reason, &report.message);
            }
            let blockage = Blockage { report, ..blockage };
            let patience = diagnose::patience(&blockage, &evidence, &diagnosis, around);
            (blockage, patience)
        });
        let outlook =
            diagnose::outlook(&evidence, &diagnosis, blockage.as_ref().map(|(_, patience)| *patience));
        let log_tail = log.map(|log| log.safe_tail(&failure.secrets));
        let crash = failure.cannot_start.is_none().then_some(LastCrash { log_tail, ..failure.crash });
        Examination { crash, blockage, diagnosis, outlook }
    }
}
