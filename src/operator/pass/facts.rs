//! Gathering what a decision rests on.

use std::time::Duration;

use futures::future::OptionFuture;

use super::{Pass, dependencies, objects::Objects, onsets, standing::Standing};
use crate::{
    api::{CrashLoopBreaker, Reason, TargetKind, Time},
    cluster::{Cluster, Error, Result, configs, events, keda, urls::PODS},
    decide::{Facts, MaskTrial, Needs, is_to_keep_count, revisions_to_try},
    detect::Crash,
    kinds,
    model::{Key, Members, Pod, Refusal, Workload, is_valid_name},
    operator::{Operator, tasks::Task},
    telemetry::Report,
};

/// `debug` lets its pod start sooner than this, or deletes it.
const LONGEST_GATED: Duration = Duration::from_mins(3);

pub fn needs(pass: &Pass, breaker: &CrashLoopBreaker, objects: &Objects, standing: &Standing) -> Needs {
    let workload = objects.workload.as_ref();
    let workload =
        workload.filter(|workload| standing.stand_down.is_none() || Needs::pods_to_give_back(workload));
    workload.map(|workload| Needs::of(breaker, workload, &pass.crashes)).unwrap_or_default()
}

/// A live list can cost the API server a read of the whole namespace from etcd, so a pass that will probably change
/// nothing lists from its cache. For a stopped workload that is only the first pass after a start.
pub fn cache_if_likely_routine(pass: &Pass, breaker: &CrashLoopBreaker, needs: Needs) -> Option<Cluster> {
    let (status, pods) = (breaker.status.as_ref()?, pass.operator.caches.pods.lock());
    let is_likely = match status.is_tripped() {
        true => !pods.has_timed(pass.key),
        false => status.reason.is_hold() || !needs.surroundings,
    };
    (is_likely && pass.operator.is_ready()).then(|| pass.operator.cluster.reading_cache(pods.version()))
}

/// Reads what the rules ask for. The revisions and pods come through `lists`.
pub async fn gather(
    pass: &Pass<'_>,
    breaker: &CrashLoopBreaker,
    objects: &Objects,
    standing: &Standing,
    needs: Needs,
    lists: &Cluster,
) -> Result<Facts> {
    let Operator { settings, courier, .. } = pass.operator;
    let workload = objects.workload.as_ref();
    let of_members = match workload.filter(|_| needs.members) {
        Some(workload) => of_members(pass, breaker, workload, needs, lists).await?,
        None => Facts::default(),
    };
    Ok(Facts {
        now: Time::now(),
        workload: workload.cloned(),
        stand_down: standing.stand_down,
        acting_breaker: standing.acting_breaker.clone(),
        controls: settings.controls,
        is_platform_namespace: settings.namespaces.platform.matches(&pass.key.namespace),
        audience: Some(courier.receivers().audience(breaker, workload, &objects.namespace)),
        is_outage_told: onsets::is_outage_told(pass.operator, breaker) == Some(true),
        attempts: courier.attempts(pass.key),
        ..of_members
    })
}

/// The decision did without that fact, and the pass is to be tried again.
pub fn first_refused_read(facts: &Facts) -> Result<()> {
    facts
        .refusals
        .first()
        .map_or(Ok(()), |refusal| Err(Error::Api { code: refusal.code, message: refusal.text.clone() }))
}

/// A pod that is named after the Deployment, and is of none of its revisions, may have no Deployment at all.
async fn look_for_orphan(operator: &Operator, key: &Key, members: &Members, crashes: &[Crash]) -> Result<()> {
    let is_foreign = |crash: &&Crash| crash.live && members.revision(&crash.revision).is_none();
    let Some(crash) = crashes.iter().rfind(is_foreign).filter(|_| key.kind == TargetKind::Deployment) else {
        return Ok(());
    };
    for pod in operator.cluster.list_pods(&PODS.of(&key.namespace).only(&crash.report.pod)).await? {
        if kinds::other::is_of_orphaned_replica_set(&operator.cluster, &pod).await? {
            operator.caches.pods.lock().others.orphans.insert(kinds::other::key_of(&pod));
        }
    }
    Ok(())
}

/// The facts about the revisions and pods, and about what surrounds them.
async fn of_members(
    pass: &Pass<'_>,
    breaker: &CrashLoopBreaker,
    workload: &Workload,
    needs: Needs,
    lists: &Cluster,
) -> Result<Facts> {
    let Pass { operator, key, crashes, .. } = pass;
    let acts = needs.surroundings;
    // Noted before the read, so that no change falls between the two.
    operator.caches.interests.lock().edit(key).configs =
        if needs.configs { workload.template.configs.clone() } else { Default::default() };

    let keeps_count = is_to_keep_count(&breaker.spec.rules, workload);
    let right =
        OptionFuture::from(needs.right.then(|| kinds::check_right(&operator.cluster, key, keeps_count)));
    let scaled_object = OptionFuture::from(acts.then(|| keda::has_scaled_object(&operator.cluster, key)));
    let config_hash = needs
        .configs
        .then(|| configs::hash(&operator.cluster, workload, operator.settings.controls.watches_secrets));
    let seeks_signals = acts && breaker.spec.rules.probe.enabled;
    let (dependencies, members, right, scaled_object, config_hash) = futures::join!(
        OptionFuture::from(seeks_signals.then(|| dependencies::find(operator, breaker, workload))),
        kinds::members(lists, workload),
        right,
        scaled_object,
        OptionFuture::from(config_hash),
    );
    let mut refusals = Vec::new();
    let lacks_right = unless_refused(right, &mut refusals)?.is_none() && needs.right;
    let members = unless_refused(Some(members), &mut refusals)?;
    let has_scaled_object = unless_refused(scaled_object, &mut refusals)?.unwrap_or(false);
    let config_hash = unless_refused(config_hash, &mut refusals)?;
    let dependencies = unless_refused(dependencies, &mut refusals)?;

    let has_mask =
        OptionFuture::from(needs.mask_beside(has_scaled_object).then(|| operator.masks.is_working(key.kind)))
            .await;
    let has_mask = unless_refused(has_mask, &mut refusals)?.unwrap_or(false);
    members.iter().for_each(|members| operator.masks.note_revisions(breaker, workload, members));
    let trial = members.as_ref().map(|members| try_mask(operator, breaker, workload, members));
    let mask_trial = unless_refused(OptionFuture::from(trial).await, &mut refusals)?.flatten();
    let unexplained =
        members.as_ref().and_then(|members| Needs::pod_to_explain(breaker, members, Time::now()));
    let warning =
        OptionFuture::from(unexplained.map(|pod| events::setup_warning(&operator.cluster, pod))).await;
    let setup_warning = unless_refused(warning, &mut refusals)?.flatten();

    let orphan = members.as_ref().map(|members| look_for_orphan(operator, key, members, crashes));
    unless_refused(OptionFuture::from(orphan).await, &mut refusals)?;
    let ended_debug_pods = unless_refused(Some(ended_debug_pods(operator, breaker).await), &mut refusals)?;

    if !seeks_signals {
        let mut interests = operator.caches.interests.lock();
        let interest = interests.edit(key);
        (interest.service_namespaces, interest.peer_recovered_at) = Default::default();
    }
    let pods = members.as_ref().map_or(&[][..], |members| &members.pods);
    let ready_clock = operator.caches.pods.lock().time_readiness(key, pods, Time::now());
    Ok(Facts {
        members,
        refusals,
        has_mask,
        mask_trial,
        lacks_right,
        ready_clock,
        has_scaled_object,
        config_hash,
        setup_warning,
        dependencies,
        ended_debug_pods: ended_debug_pods.unwrap_or_default(),
        ..of_crashes(pass)
    })
}

/// None if the decision needs no trial.
async fn try_mask(
    operator: &Operator,
    breaker: &CrashLoopBreaker,
    workload: &Workload,
    members: &Members,
) -> Result<Option<MaskTrial>> {
    let mut answers = Vec::new();
    for revision in breaker.status.iter().flat_map(|status| revisions_to_try(status, members)) {
        answers.push(kinds::mask::trial(&operator.cluster, breaker, workload, revision).await?);
    }
    Ok(answers.into_iter().min())
}

async fn ended_debug_pods(operator: &Operator, breaker: &CrashLoopBreaker) -> Result<Vec<String>> {
    let (key, names) =
        (Key::guarded_by(breaker), Vec::from_iter(breaker.debug_pods().into_iter().map(String::from)));
    operator.caches.interests.lock().edit(&key).debug_pods.clone_from(&names);
    let mut ended = Vec::new();
    for name in names {
        let url = PODS.of(&key.namespace).only(&name);
        let pod = if is_valid_name(&name) { operator.cluster.list_pods(&url).await?.pop() } else { None };
        // Its command was killed before it let the pod start.
        let abandoned_at = pod.as_ref().and_then(Pod::gated_since).map(|since| since + LONGEST_GATED);
        if pod.is_none_or(|pod| pod.has_ended()) || abandoned_at.is_some_and(|at| at <= Time::now()) {
            ended.push(name);
        } else if let Some(at) = abandoned_at {
            operator.queue.push(Task::Workload(key.clone()), at.remaining());
        }
    }
    Ok(ended)
}

fn of_crashes(Pass { operator, key, crashes, .. }: &Pass) -> Facts {
    let (fleet, tracker) = (operator.caches.fleet.lock(), &operator.caches.pods.lock().tracker);
    let knows_outages = operator.settings.outage.workloads > 0;
    let mut others = fleet.breakers().filter(|(other, _)| other != key);
    Facts {
        crashes: crashes.to_vec(),
        served: tracker.served(key),
        worked: tracker.worked(key),
        onsets: if knows_outages { onsets::beside(key, crashes, &fleet, tracker) } else { Vec::new() },
        are_others_held: knows_outages && others.any(|(_, other)| other.reason == Reason::WidespreadFailure),
        outage: operator.settings.outage,
        ..Facts::default()
    }
}

/// A refusal may last for ever, so the decision does without that fact.
fn unless_refused<T>(read: Option<Result<T>>, refusals: &mut Vec<Refusal>) -> Result<Option<T>> {
    read.transpose().or_else(|error| {
        refusals.push(error.refusal().ok_or(error)?);
        Ok(None)
    })
}
