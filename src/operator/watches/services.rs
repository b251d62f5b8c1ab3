//! Following Services and their endpoints, for dependencies and for stand-ins alike.

use std::time::Duration;

use super::{follow, scoped, wake};
use crate::{
    cluster::{
        urls::{ENDPOINT_SLICES, SERVICES},
        watch::{Event, Start},
    },
    model::{EndpointSlice, Service},
    operator::{Operator, caches::services::Seen, tasks::Task},
};

/// A Service that goes changes only what the status says, so a run of those is gathered.
const LOSS_DELAY: Duration = Duration::from_secs(2);

pub async fn watch(operator: &Operator) {
    let on_service = |service: &Service, seen| {
        if operator.caches.services.note_service(service, seen) {
            wake_dependents(operator, &service.metadata.namespace, LOSS_DELAY);
        }
        operator.stand_ins.republish_for_service(service);
    };
    let on_slice = |slice: &EndpointSlice, seen| {
        let change = operator.caches.services.note_slice(slice, seen);
        if let Some(is_ready) = change {
            wake_dependents(
                operator,
                &slice.metadata.namespace,
                if is_ready { Duration::ZERO } else { LOSS_DELAY },
            );
        }
        operator.stand_ins.republish_for_slice(slice, seen);
    };
    tokio::join!(
        follow(operator, "services", scoped(operator, SERVICES), Start::FromNow, |event| route(
            operator, event, on_service
        )),
        follow(operator, "endpointslices", scoped(operator, ENDPOINT_SLICES), Start::FromNow, |event| route(
            operator, event, on_slice
        )),
    );
}

fn route<T>(operator: &Operator, event: Event<T>, on: impl Fn(&T, Seen)) {
    match event {
        Event::Changed(object) => on(&object, Seen::Changed),
        Event::Deleted(object) => on(&object, Seen::Deleted),
        // Changes may have been missed.
        Event::ListEnded => {
            operator.caches.services.keep_only(|_| false);
            wake(operator, None, |interest| !interest.service_namespaces.is_empty());
            operator.stand_ins.republish_all();
        }
        _ => {}
    }
}

fn wake_dependents(operator: &Operator, namespace: &str, delay: Duration) {
    let waiting =
        operator.caches.interests.lock().concerned(None, |it| it.service_namespaces.contains(namespace));
    waiting.into_iter().for_each(|key| operator.queue.push(Task::Workload(key), delay));
}
