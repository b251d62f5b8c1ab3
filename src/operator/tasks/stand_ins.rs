//! Keeping a breaker's stand-in in step with its Services and with the responder's pods.

use std::{collections::BTreeMap, rc::Rc, sync::Arc, time::Duration};

use parking_lot::Mutex;

use super::responder::Responder;
use crate::{
    api::{CrashLoopBreaker, Labels, ResponseStatus},
    cluster::{
        Cluster, Result, bypasses,
        responder_config::{Answer, NoRoom},
        stand_in::{self, StandIn},
        urls::{ENDPOINT_SLICES, PEER_AUTHENTICATIONS, ROUTES},
    },
    model::{EndpointPort, EndpointSlice, Key, SERVICE_LABEL, Service, Workload, http_ports},
    operator::{
        Settings,
        caches::{Caches, services::Seen},
        queue::Queue,
        tasks::Task,
    },
};

/// The watch of breakers can be this much behind that of slices.
const WATCH_LAG: Duration = Duration::from_secs(10);
const MAX_REPORTED: usize = 20;

/// What is known of one workload's stand-in.
#[derive(Default)]
struct Publication {
    pod_labels: Labels,
    services: Vec<String>,
    /// What was published. An event that may outdate it clears it.
    published: Option<(Answer, Labels)>,
    reported: ResponseStatus,
    /// Its Services are known to have no ready endpoint of their own.
    is_unserved: bool,
    awaits_room: bool,
    /// The UID of the breaker that stands in.
    tenant: Option<String>,
}

pub struct StandIns {
    cluster: Cluster,
    caches: Rc<Caches>,
    queue: Arc<Queue<Task>>,
    settings: Rc<Settings>,
    pub responder: Option<Responder>,
    publications: Mutex<BTreeMap<Key, Publication>>,
}

impl StandIns {
    pub fn new(
        cluster: Cluster,
        caches: Rc<Caches>,
        queue: Arc<Queue<Task>>,
        settings: Rc<Settings>,
        responder: Option<Responder>,
    ) -> Self {
        Self { cluster, caches, queue, settings, responder, publications: Mutex::default() }
    }

    /// Another leader may have changed the stand-ins and the answers.
    pub async fn forget_all(&self) {
        self.publications.lock().clear();
        if let Some(responder) = &self.responder {
            responder.config.refresh(None).await;
        }
    }

    pub fn forget(&self, key: &Key) {
        self.publications.lock().remove(key);
    }

    pub fn republish_all(&self) {
        self.republish(None, |_, _| true);
    }

    pub fn republish_for_service(&self, service: &Service) {
        self.republish(Some(&service.metadata.namespace), |_, known| {
            known.services.contains(&service.metadata.name) || service.selects(&known.pod_labels)
        });
    }

    pub fn republish_for_slice(&self, slice: &EndpointSlice, seen: Seen) {
        let metadata = &slice.metadata;
        let (service, stands_in_for) =
            (metadata.labels.get(SERVICE_LABEL), &metadata.annotations.stands_in_for);
        let breaker_uid = metadata.labels.get(stand_in::BREAKER_LABEL).filter(|_| seen == Seen::Changed);
        if breaker_uid.is_some_and(|uid| !self.responds(uid)) {
            self.queue.push(Task::OrphanedStandIns, WATCH_LAG);
        }
        // Every trip causes two events that need no pass: one for its new stand-in, and one as its unready pods are
        // deleted.
        let is_echo = stands_in_for.is_some() && seen == Seen::Changed && metadata.generation == 1;
        let has_none_ready = stands_in_for.is_none() && slice.ready_endpoints().next().is_none();
        self.republish(Some(&metadata.namespace), |key, known| {
            let is_its_own = service.is_some_and(|service| known.services.contains(service))
                || stands_in_for.as_ref() == Some(&key.name);
            is_its_own && !is_echo && !(has_none_ready && known.is_unserved)
        });
    }

    async fn take_down(&self, responder: &Responder, is_over: impl Fn(&str) -> bool) -> Result<()> {
        if responder.config.take_down(&self.cluster, is_over).await? {
            self.republish(None, |_, known| known.awaits_room);
        }
        Ok(())
    }

    fn republish(&self, namespace: Option<&str>, concerns: impl Fn(&Key, &Publication) -> bool) {
        let mut publications = self.publications.lock();
        let from_namespace = publications.range_mut(Key::first_in(namespace.unwrap_or_default())..);
        for (key, known) in
            from_namespace.take_while(|(key, _)| namespace.is_none_or(|only| only == key.namespace))
        {
            if known.tenant.is_some() && concerns(key, known) {
                known.published = None;
                self.queue.look_at(key);
            }
        }
    }

    fn note<T>(&self, key: &Key, edit: impl FnOnce(&mut Publication) -> T) -> T {
        edit(self.publications.lock().entry(key.clone()).or_default())
    }

    /// Returns the new `status.response`. `workload` is None if no stand-in is wanted.
    pub async fn sync(
        &self,
        breaker: &CrashLoopBreaker,
        workload: Option<&Workload>,
        has_waker: bool,
    ) -> Result<Option<ResponseStatus>> {
        let key = &Key::guarded_by(breaker);
        let Some(status) = &breaker.status else { return Ok(None) };
        let Some(workload) = workload else {
            // `release` clears the status itself, perhaps while a slice was still being written here.
            let was_published = self.note(key, |known| known.tenant.as_deref() == Some(breaker.uid()));
            if status.response.is_some() || was_published {
                stand_in::publish(&self.cluster, breaker, Vec::new()).await?;
                if let Some(responder) = &self.responder {
                    self.take_down(responder, |tenant| tenant == breaker.uid()).await?;
                }
                self.note(key, |known| *known = Publication::default());
            }
            return Ok(None);
        };
        let Some(responder) = &self.responder else {
            if status.response.as_ref().is_some_and(|response| response.port.is_some()) {
                stand_in::publish(&self.cluster, breaker, Vec::new()).await?;
            }
            return Ok(Some(ResponseStatus {
                skipped: vec!["no responder is installed".into()],
                ..Default::default()
            }));
        };
        let response = &breaker.spec.rules.response;
        let answer = Answer {
            tenant: breaker.uid().into(),
            status_code: response.status_code,
            message: response.message.clone(),
            retry_at: status.next_probe_at,
            ends_at_retry: has_waker && status.keeps_count(),
        };
        let pod_labels = &workload.template.labels;
        // Noted before the reads, so that an event during them is not lost.
        let wanted = (answer.clone(), pod_labels.clone());
        let (is_published, reported) = self.note(key, |known| {
            (known.tenant, known.pod_labels) = (Some(breaker.uid().into()), pod_labels.clone());
            (known.published.replace(wanted.clone()) == Some(wanted), known.reported.clone())
        });
        if is_published {
            return Ok(Some(reported));
        }
        let published = self.publish(key, breaker, responder, answer, pod_labels).await;
        self.note(key, |known| match &published {
            Ok(response) => known.reported = response.clone(),
            Err(_) => known.published = None,
        });
        published.map(Some)
    }

    async fn publish(
        &self,
        key: &Key,
        breaker: &CrashLoopBreaker,
        responder: &Responder,
        answer: Answer,
        pod_labels: &Labels,
    ) -> Result<ResponseStatus> {
        let names = self.caches.services.selecting(&key.namespace, pod_labels).await?;
        self.note(key, |known| (known.services, known.is_unserved) = (names.clone(), false));
        let mut services = stand_in::services(&self.cluster, &key.namespace, &names).await?;
        services.retain(|service| service.selects(pod_labels));
        let mut report = ResponseStatus::default();
        let port = match services.is_empty() {
            true => Err(NoRoom::NoPort),
            false => responder.config.post(&self.cluster, answer).await?,
        };
        self.note(key, |known| known.awaits_room = port == Err(NoRoom::Full));
        report.port = port.ok().map(i32::from);
        let mut is_unserved = true;
        let mut wanted = Vec::new();
        for service in &services {
            let name = &service.metadata.name;
            let ports = http_ports(service, &mut report.skipped);
            if ports.is_empty() {
                continue;
            }
            if let Some(role) = self.caches.api_backends.role(&key.namespace, name).await? {
                report.skipped.push(format!("Service {name} is behind the {} {}", role.kind, role.name));
                continue;
            }
            let Ok(port) = port.inspect_err(|why| report.skipped.push(format!("Service {name}: {why}")))
            else {
                continue;
            };
            if stand_in::has_own_endpoint(&self.cluster, service).await? {
                report.skipped.push(format!("Service {name} has a ready endpoint of its own"));
                is_unserved = false;
                continue;
            }
            let ports = ports.iter().map(|own| EndpointPort {
                name: own.name.clone(),
                port,
                app_protocol: own.app_protocol.clone(),
            });
            for family in &service.spec.ip_families {
                let endpoints = responder.endpoints(family);
                if endpoints.is_empty() {
                    report.skipped.push(format!("Service {name}: no responder pod is ready on {family}"));
                } else {
                    report.services.push(name.clone());
                    wanted.push(StandIn {
                        service: name.clone(),
                        family: family.clone(),
                        owner: responder.owner(&self.cluster).await?,
                        ports: ports.clone().collect(),
                        endpoints,
                    });
                }
            }
        }
        self.note(key, |known| known.is_unserved = is_unserved);
        stand_in::publish(&self.cluster, breaker, wanted).await?;
        report.services.dedup();
        report.skipped.truncate(MAX_REPORTED);
        if !report.services.is_empty() {
            report.warnings = self.bypasses(&key.namespace, &report.services, pod_labels).await?;
        }
        Ok(report)
    }

    async fn bypasses(
        &self,
        namespace: &str,
        services: &[String],
        pod_labels: &Labels,
    ) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        if self.caches.api_backends.has_api(PEER_AUTHENTICATIONS).await? {
            warnings.extend(bypasses::strict_mesh(&self.cluster, namespace, pod_labels).await?);
        }
        if self.caches.api_backends.has_api(ROUTES).await? {
            warnings.extend(bypasses::routes(&self.cluster, namespace, services).await?);
        }
        warnings.truncate(MAX_REPORTED);
        Ok(warnings)
    }

    /// For breakers whose finalizer someone has stripped, or that `release` closed while a slice was being written.
    pub async fn remove_orphans(&self) -> Result<()> {
        stand_in::remove_orphans(
            &self.cluster,
            ENDPOINT_SLICES.within(self.settings.watch_namespace.as_deref()),
            |uid| !self.responds(uid),
        )
        .await
    }

    fn responds(&self, breaker_uid: &str) -> bool {
        self.caches.fleet.lock().breakers().any(|(_, breaker)| breaker.uid == breaker_uid && breaker.responds)
    }

    /// Frees the ports of breakers that went, or were released, without this operator's help.
    pub async fn free_unused_ports(&self) -> Result<()> {
        let Some(responder) = &self.responder else { return Ok(()) };
        self.take_down(responder, |tenant| !self.responds(tenant)).await
    }
}
