//! The resources in use, and the URLs of their objects.

use std::fmt;

#[derive(Clone, Copy, Debug)]
pub struct Kind {
    prefix: &'static str,
    pub plural: &'static str,
}

const fn kind(prefix: &'static str, plural: &'static str) -> Kind {
    Kind { prefix, plural }
}

pub const BREAKERS: Kind = kind("apis/crashloopbreaker.io/v1alpha1", "crashloopbreakers");
pub const POLICIES: Kind = kind("apis/crashloopbreaker.io/v1alpha1", "clustercrashlooppolicies");
pub const INCIDENTS: Kind = kind("apis/crashloopbreaker.io/v1alpha1", "crashloopincidents");
pub const OWN_SCHEMAS: Kind = kind("openapi/v3/apis/crashloopbreaker.io", "v1alpha1");
pub const ACCESS_REVIEWS: Kind = kind("apis/authorization.k8s.io/v1", "selfsubjectaccessreviews");
pub const API_SERVICES: Kind = kind("apis/apiregistration.k8s.io/v1", "apiservices");
pub const CLAIMS: Kind = kind("api/v1", "persistentvolumeclaims");
pub const CONFIG_MAPS: Kind = kind("api/v1", "configmaps");
pub const CONTROLLER_REVISIONS: Kind = kind("apis/apps/v1", "controllerrevisions");
pub const CRDS: Kind = kind("apis/apiextensions.k8s.io/v1", "customresourcedefinitions");
pub const CRON_JOBS: Kind = kind("apis/batch/v1", "cronjobs");
pub const DAEMON_SETS: Kind = kind("apis/apps/v1", "daemonsets");
pub const DEPLOYMENTS: Kind = kind("apis/apps/v1", "deployments");
pub const ENDPOINT_SLICES: Kind = kind("apis/discovery.k8s.io/v1", "endpointslices");
pub const EVENTS: Kind = kind("api/v1", "events");
pub const JOBS: Kind = kind("apis/batch/v1", "jobs");
pub const LEASES: Kind = kind("apis/coordination.k8s.io/v1", "leases");
pub const LIMIT_RANGES: Kind = kind("api/v1", "limitranges");
pub const MASK_BINDINGS: Kind =
    kind("apis/admissionregistration.k8s.io/v1", "validatingadmissionpolicybindings");
pub const MUTATING_WEBHOOKS: Kind =
    kind("apis/admissionregistration.k8s.io/v1", "mutatingwebhookconfigurations");
pub const NAMESPACES: Kind = kind("api/v1", "namespaces");
pub const NODES: Kind = kind("api/v1", "nodes");
pub const PEER_AUTHENTICATIONS: Kind = kind("apis/security.istio.io/v1beta1", "peerauthentications");
pub const PODS: Kind = kind("api/v1", "pods");
pub const REPLICA_SETS: Kind = kind("apis/apps/v1", "replicasets");
pub const RESOURCE_QUOTAS: Kind = kind("api/v1", "resourcequotas");
pub const ROLLOUTS: Kind = kind("apis/argoproj.io/v1alpha1", "rollouts");
pub const ROUTES: Kind = kind("apis/route.openshift.io/v1", "routes");
pub const SCALED_OBJECTS: Kind = kind("apis/keda.sh/v1alpha1", "scaledobjects");
pub const SECRETS: Kind = kind("api/v1", "secrets");
pub const SERVICES: Kind = kind("api/v1", "services");
pub const STATEFUL_SETS: Kind = kind("apis/apps/v1", "statefulsets");
pub const STORAGE_CLASSES: Kind = kind("apis/storage.k8s.io/v1", "storageclasses");
pub const VALIDATING_WEBHOOKS: Kind =
    kind("apis/admissionregistration.k8s.io/v1", "validatingwebhookconfigurations");

/// The kinds that keep a count of their pods, by their names.
pub const WORKLOADS: [(&str, Kind); 6] = [
    ("Deployment", DEPLOYMENTS),
    ("StatefulSet", STATEFUL_SETS),
    ("DaemonSet", DAEMON_SETS),
    ("Job", JOBS),
    ("CronJob", CRON_JOBS),
    ("Rollout", ROLLOUTS),
];

impl Kind {
    /// Empty for the core group.
    pub fn group(self) -> &'static str {
        self.prefix.strip_prefix("apis/").and_then(|rest| rest.split('/').next()).unwrap_or_default()
    }

    /// As in a manifest's `apiVersion`.
    pub fn version(self) -> &'static str {
        self.prefix.split_once('/').unwrap_or_default().1
    }

    pub fn within(self, namespace: Option<&str>) -> Url {
        let url =
            Url { kind: self, path: format!("/{}", self.prefix), query: String::new(), metadata_only: false };
        namespace
            .iter()
            .fold(url, |url, namespace| url.child("namespaces").child(namespace))
            .child(self.plural)
    }

    pub fn of(self, namespace: &str) -> Url {
        self.within(Some(namespace))
    }

    pub fn all(self) -> Url {
        self.within(None)
    }
}

#[derive(Clone, Debug)]
pub struct Url {
    pub kind: Kind,
    path: String,
    query: String,
    metadata_only: bool,
}

impl Url {
    /// The list of the kinds that the cluster serves in this version, such as `batch/v1`.
    pub fn of_api(version: &str) -> Self {
        let root = if version.contains('/') { "apis" } else { "api" };
        let url = Self {
            kind: kind(root, "apis"),
            path: format!("/{root}"),
            query: String::new(),
            metadata_only: false,
        };
        version.splitn(2, '/').fold(url, Self::child)
    }

    /// The segment is escaped, since it may come from a command line.
    pub fn child(mut self, segment: &str) -> Self {
        self.path.push('/');
        self.path.extend(form_urlencoded::byte_serialize(segment.as_bytes()));
        self
    }

    pub fn with(mut self, key: &str, value: impl ToString) -> Self {
        form_urlencoded::Serializer::for_suffix(&mut self.query, 0).append_pair(key, &value.to_string());
        self
    }

    pub fn labelled(self, key: &str, value: &str) -> Self {
        self.with("labelSelector", format_args!("{key}={value}"))
    }

    pub fn only(self, name: &str) -> Self {
        self.with("fieldSelector", format_args!("metadata.name={name}"))
    }

    /// The Accept header, given the kind that holds the metadata alone.
    pub fn accepted(&self, metadata_kind: &str) -> String {
        let metadata = format!(";as={metadata_kind};g=meta.k8s.io;v=v1");
        format!("application/json{}", if self.metadata_only { &metadata } else { "" })
    }

    pub fn metadata(self) -> Self {
        Self { metadata_only: true, ..self }
    }
}

impl fmt::Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}?{}", self.path, self.query)
    }
}
