//! The settings annotations of a workload and its namespace: the spec that they give, and telling what is wrong with them.

use serde_json::json;

use super::objects::{self, Objects};
use crate::{
    api::{BadSettings, BreakerSpec, CrashLoopBreaker, Labels, TargetKind, TargetRef, Template},
    cluster::{
        Error, Optional, Result, events,
        urls::{BREAKERS, NAMESPACES},
    },
    decide::words,
    model::{Event, EventReason, Key, Object},
    operator::Operator,
};

const UNPROCESSABLE: u16 = 422;

type Usable = std::result::Result<Template, BadSettings>;

/// A policy's spec for one workload.
pub(super) struct Tuned {
    pub spec: BreakerSpec,
    /// If an annotation cannot be used, this says why, and the spec stops nothing.
    pub warning: Option<Event>,
}

/// The workload's settings go over its namespace's.
pub(super) async fn tune(
    operator: &Operator,
    template: &Template,
    key: &Key,
    objects: &Objects,
    breakers: &[CrashLoopBreaker],
) -> Result<Tuned> {
    let target = TargetRef::new(key.kind, &key.name);
    let of_workload = objects.workload.as_ref().map(|workload| (target.for_kubectl(), &workload.metadata));
    let holders =
        [(format!("namespace/{}", key.namespace), &objects.namespace)].into_iter().chain(of_workload);
    let mut tuned = template.clone();
    for (holder, metadata) in holders {
        let Some(text) = &metadata.annotations.settings else { continue };
        match lay_over(operator, &tuned, text, key, breakers).await? {
            Ok(changed) => tuned = changed,
            Err(problem) => {
                let message = words::invalid_settings(&holder, &problem);
                let warning = Event { warning: true, reason: EventReason::InvalidSettings, message };
                return Ok(Tuned {
                    spec: parked_spec(breakers)
                        .unwrap_or_else(|| tuned.stopping_nothing().for_target(target)),
                    // The off switch has lowered the policy's mode, so a valid mode would look like a raised one.
                    warning: (!operator.settings.controls.observe_only).then_some(warning),
                });
            }
        }
    }
    Ok(Tuned { spec: tuned.for_target(target), warning: None })
}

async fn lay_over(
    operator: &Operator,
    template: &Template,
    text: &str,
    key: &Key,
    breakers: &[CrashLoopBreaker],
) -> Result<Usable> {
    let changed = match template.with_settings(text) {
        Ok(changed) => changed,
        Err(problem) => return Ok(Err(problem)),
    };
    let spec = changed.for_target(TargetRef::new(key.kind, &key.name));
    if breakers.iter().any(|breaker| breaker.spec == spec) {
        return Ok(Ok(changed));
    }
    Ok(objection_to(operator, &spec, &key.namespace).await?.map_or(Ok(changed), Err))
}

/// The schema has the ranges and the rules between fields, so the API server is asked with a dry run.
async fn objection_to(
    operator: &Operator,
    spec: &BreakerSpec,
    namespace: &str,
) -> Result<Option<BadSettings>> {
    let mut trial = json!(CrashLoopBreaker::new("", spec.clone()));
    trial["metadata"] = json!({"generateName": "trial-"});
    match operator.cluster.create::<Object>(&BREAKERS.of(namespace).with("dryRun", "All"), &trial).await {
        Err(Error::Api { code: UNPROCESSABLE, message }) => {
            Ok(message.split_once(" is invalid: ").map(|(_, why)| BadSettings::WrongValue(why.into())))
        }
        // Any other refusal says nothing about the spec.
        Err(error) if error.refusal().is_none() => Err(error),
        _ => Ok(None),
    }
}

/// For an annotation that has just changed, so that its writer need not wait for a crash to hear of a mistake.
pub async fn check_workload(operator: &Operator, key: &Key) -> Result<()> {
    let (objects, _) = objects::read(operator, key, &[]).await?;
    let Some(workload) = &objects.workload else { return Ok(()) };
    if let Some(warning) = warning_for(operator, key, &objects, &workload.metadata.labels).await? {
        events::emit_on_workload(&operator.cluster, workload, &warning).await;
    }
    Ok(())
}

/// It is judged as it would be for a Deployment with no labels.
pub async fn check_namespace(operator: &Operator, name: &str) -> Result<()> {
    let url = NAMESPACES.all().child(name).metadata();
    let Some(Object { metadata }) = operator.cluster.get(&url).await.optional()? else { return Ok(()) };
    let objects = Objects { workload: None, namespace: metadata, read_at: tokio::time::Instant::now() };
    let key = Key::new(TargetKind::Deployment, name, "any");
    if let Some(warning) = warning_for(operator, &key, &objects, &Labels::new()).await? {
        events::emit_on_namespace(&operator.cluster, &objects.namespace, &warning).await;
    }
    Ok(())
}

async fn warning_for(
    operator: &Operator,
    key: &Key,
    objects: &Objects,
    labels: &Labels,
) -> Result<Option<Event>> {
    let namespace_labels = &objects.namespace.labels;
    let Some(policy) = operator.caches.fleet.lock().policy_for(key, namespace_labels, labels).cloned() else {
        return Ok(None);
    };
    Ok(tune(operator, &policy.spec.template, key, objects, &[]).await?.warning)
}

/// A typo must not end a park, least of all while a debug pod has the workload's claims.
fn parked_spec(breakers: &[CrashLoopBreaker]) -> Option<BreakerSpec> {
    let is_parked = |breaker: &&CrashLoopBreaker| {
        breaker.policy().is_some() && (breaker.park_request().is_some() || !breaker.debug_pods().is_empty())
    };
    breakers.iter().find(is_parked).map(|breaker| breaker.spec.clone())
}
