//! Keeping a breaker's stand-in in step with its Services and with the responder's pods.

use std::{cell::Cell, ops::RangeInclusive, time::Duration};

use parking_lot::Mutex;

use crate::{
    api::{CrashLoopBreaker, Labels, ResponseStatus},
    cluster::{
        Cluster, Result, bypasses,
        responder_config::{Answer, NoRoom, ResponderConfigWriter},
        stand_in::{self, StandIn},
        urls::{CONFIG_MAPS, ENDPOINT_SLICES, NAMESPACES, PEER_AUTHENTICATIONS, ROUTES},
        watch::{Event, Start},
    },
    model::{
        Endpoint, EndpointConditions, EndpointPort, EndpointSlice, Key, Object, Owner, SERVICE_LABEL,
        Service, Workload, http_ports,
    },
    operator::{
        Operator,
        caches::{
            services::Seen,
            store::{Store, Stored},
        },
        tasks::Task,
    },
};

/// The name of the watch on the responder's pods.
pub const RESPONDER: &str = "responder";
/// The watch of breakers can be this much behind that of slices.
const WATCH_LAG: Duration = Duration::from_secs(10);
const MAX_REPORTED: usize = 20;

/// The responder's Service and its config, which share a name.
pub struct Responder {
    namespace: String,
    name: String,
    owner: tokio::sync::OnceCell<Owner>,
    conditions: EndpointConditions,
    pub config: ResponderConfigWriter,
    /// Each of the Service's slices, as its address type and ready endpoints.
    slices: Mutex<Store<String, (String, Vec<Endpoint>)>>,
}

impl Stored for (String, Vec<Endpoint>) {}

impl Responder {
    /// kube-proxy uses a terminating endpoint only as a last resort, but ingress controllers not at all.
    pub fn new(namespace: &str, name: &str, ports: RangeInclusive<u16>, last_resort: bool) -> Self {
        Self {
            namespace: namespace.into(),
            name: name.into(),
            conditions: EndpointConditions {
                ready: Some(!last_resort),
                serving: Some(true),
                terminating: Some(last_resort),
            },
            config: ResponderConfigWriter::new(namespace, name, ports),
            slices: Mutex::default(),
            owner: tokio::sync::OnceCell::new(),
        }
    }

    async fn owner(&self, cluster: &Cluster) -> Result<Owner> {
        let read = async || {
            let Object { metadata } =
                cluster.get(&NAMESPACES.all().child(&self.namespace).metadata()).await?;
            Ok(Owner { kind: "Namespace".into(), name: metadata.name, uid: metadata.uid, ..Owner::default() })
        };
        self.owner.get_or_try_init(read).await.cloned()
    }

    fn endpoints(&self, family: &str) -> Vec<Endpoint> {
        let slices = self.slices.lock();
        let endpoints =
            slices.iter().filter(|(_, (of, _))| of == family).flat_map(|(_, (_, endpoints))| endpoints);
        endpoints.map(|endpoint| Endpoint { conditions: self.conditions, ..endpoint.clone() }).collect()
    }
}

#[derive(Default)]
pub struct Notes {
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

impl Operator {
    pub async fn watch_responses(&self) {
        let Some(responder) = &self.responder else { return };
        let pods = ENDPOINT_SLICES.of(&responder.namespace).labelled(SERVICE_LABEL, &responder.name);
        let pods = self.follow(RESPONDER, pods, Start::WithList, |event| {
            let changed = responder.slices.lock().apply(&event, |slice: &EndpointSlice| {
                let endpoints = slice.ready_endpoints().cloned().collect();
                Some((slice.metadata.name.clone(), (slice.address_type.clone(), endpoints)))
            });
            if changed.is_some() || matches!(event, Event::ListEnded) {
                self.unsynced.send_if_modified(|unsynced| unsynced.remove(RESPONDER));
                self.republish_all();
            }
        });
        tokio::join!(pods, self.watch_config(responder));
    }

    /// Posts the answers again if someone else rewrites the config, as `helm upgrade --force-replace` does.
    async fn watch_config(&self, responder: &Responder) {
        let (latest, changed) = (Cell::new(None), tokio::sync::Notify::new());
        let config = CONFIG_MAPS.of(&responder.namespace).only(&responder.name).metadata();
        let watching = self.follow("board", config, Start::WithList, |event| {
            if let Event::Listed(Object { metadata }) | Event::Changed(Object { metadata }) = event {
                latest.set(metadata.resource_version.parse().ok());
                changed.notify_one();
            }
        });
        let checking = async {
            loop {
                changed.notified().await;
                if responder.config.refresh(latest.get()).await {
                    self.republish_all();
                }
            }
        };
        tokio::join!(watching, checking);
    }

    pub fn republish_all(&self) {
        self.republish(None, |_, _| true);
    }

    pub fn republish_for_service(&self, service: &Service) {
        self.republish(Some(&service.metadata.namespace), |_, notes| {
            notes.services.contains(&service.metadata.name) || service.selects(&notes.pod_labels)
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
        self.republish(Some(&metadata.namespace), |key, notes| {
            let is_its_own = service.is_some_and(|service| notes.services.contains(service))
                || stands_in_for.as_ref() == Some(&key.name);
            is_its_own && !is_echo && !(has_none_ready && notes.is_unserved)
        });
    }

    async fn take_down(&self, responder: &Responder, is_over: impl Fn(&str) -> bool) -> Result<()> {
        if responder.config.take_down(&self.cluster, is_over).await? {
            self.republish(None, |_, notes| notes.awaits_room);
        }
        Ok(())
    }

    fn republish(&self, namespace: Option<&str>, concerns: impl Fn(&Key, &Notes) -> bool) {
        self.wake_noted(namespace, |key, notes| {
            let concerned = notes.response.tenant.is_some() && concerns(key, &notes.response);
            notes.response.published.take_if(|_| concerned);
            concerned
        });
    }

    fn note<T>(&self, key: &Key, edit: impl FnOnce(&mut Notes) -> T) -> T {
        edit(&mut self.notes.lock().entry(key.clone()).or_default().response)
    }

    /// Returns the new `status.response`. `workload` is None if no stand-in is wanted.
    pub async fn sync_response(
        &self,
        key: &Key,
        breaker: &CrashLoopBreaker,
        workload: Option<&Workload>,
        has_waker: bool,
    ) -> Result<Option<ResponseStatus>> {
        let Some(status) = &breaker.status else { return Ok(None) };
        let Some(workload) = workload else {
            // `release` clears the status itself, perhaps while a slice was still being written here.
            let was_published = self.note(key, |notes| notes.tenant.as_deref() == Some(breaker.uid()));
            if status.response.is_some() || was_published {
                stand_in::publish(&self.cluster, breaker, Vec::new()).await?;
                if let Some(responder) = &self.responder {
                    self.take_down(responder, |tenant| tenant == breaker.uid()).await?;
                }
                self.note(key, |notes| *notes = Notes::default());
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
        let (is_published, reported) = self.note(key, |notes| {
            (notes.tenant, notes.pod_labels) = (Some(breaker.uid().into()), pod_labels.clone());
            (notes.published.replace(wanted.clone()) == Some(wanted), notes.reported.clone())
        });
        if is_published {
            return Ok(Some(reported));
        }
        let published = self.publish(key, breaker, responder, answer, pod_labels).await;
        self.note(key, |notes| match &published {
            Ok(response) => notes.reported = response.clone(),
            Err(_) => notes.published = None,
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
        self.note(key, |notes| (notes.services, notes.is_unserved) = (names.clone(), false));
        let mut services = stand_in::services(&self.cluster, &key.namespace, &names).await?;
        services.retain(|service| service.selects(pod_labels));
        let mut report = ResponseStatus::default();
        let port = match services.is_empty() {
            true => Err(NoRoom::NoPort),
            false => responder.config.post(&self.cluster, answer).await?,
        };
        self.note(key, |notes| notes.awaits_room = port == Err(NoRoom::Full));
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
        self.note(key, |notes| notes.is_unserved = is_unserved);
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
    pub async fn remove_orphaned_stand_ins(&self) -> Result<()> {
        stand_in::remove_orphans(&self.cluster, self.scoped(ENDPOINT_SLICES), |uid| !self.responds(uid)).await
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
