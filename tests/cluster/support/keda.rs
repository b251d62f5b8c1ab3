//! The real KEDA and its HTTP add-on, and the ScaledObject's CRD for the tests that run without them.

use std::sync::LazyLock;

use super::{
    global::Global,
    peer::Peer,
    shell::{Process, attempt, free_port, run},
    *,
};

const HOST: &str = "bot.example.com";

/// It comes later than the operator, and stays until `hack/test` removes it.
static CRD: LazyLock<Global> =
    LazyLock::new(|| global::crd("keda.sh", "ScaledObject", json!({"name": "v1alpha1"})));

/// One that no controller acts on. Returns its path.
pub fn idle_scaled_object(app: &App, metadata: Value) -> String {
    LazyLock::force(&CRD);
    let object = json!({"metadata": metadata, "spec": {"scaleTargetRef": {"name": app.name}}});
    app.space.create("keda.sh/v1alpha1", "ScaledObject", &app.name, object)
}

pub fn start_operator(space: &Space) -> Process {
    let folder = space.file("").display().to_string();
    run(&format!(
        "cd {folder} && openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=keda -keyout tls.key -out tls.crt && cp tls.crt ca.crt"
    ));
    let flags = format!(
        "--cert-dir {folder} --metrics-bind-address 0 --health-probe-bind-address 0 --metrics-service-bind-address 127.0.0.1:{}",
        free_port()
    );
    let environment =
        format!("POD_NAMESPACE={0} KEDA_CLUSTER_OBJECT_NAMESPACE={0} WATCH_NAMESPACE={0}", space.name);
    Peer::install("KEDA").start(space, &environment, "keda", &flags)
}

/// The route and the ScaledObject of examples/keda/sleeping-bot.yaml, with all that serves them.
pub struct HttpAddOn<'a> {
    app: &'a App<'a>,
    proxy_port: u16,
    _processes: [Process; 3],
}

impl<'a> HttpAddOn<'a> {
    pub fn in_front_of(app: &'a App<'a>) -> Self {
        let (space, [proxy_port, admin_port, scaler_port]) = (app.space, [(); 3].map(|()| free_port()));
        let processes = [
            start_operator(space),
            start_interceptor(app, proxy_port, admin_port),
            start_scaler(space, admin_port, scaler_port),
        ];
        let example: Vec<Value> =
            serde_saphyr::from_multiple(include_str!("../../../examples/keda/sleeping-bot.yaml")).unwrap();
        let [_, _, route, mut scaled_object] = example.try_into().unwrap();
        scaled_object["spec"]["triggers"][0]["metadata"]["scalerAddress"] =
            format!("127.0.0.1:{scaler_port}").into();
        let quick = json!({"spec": {"cooldownPeriod": 5, "pollingInterval": 1}});
        for object in [route, merged(scaled_object, quick)] {
            api::create(&merged(object, json!({"metadata": {"namespace": space.name}})));
        }
        let add_on = Self { app, proxy_port, _processes: processes };
        add_on.await_sleep();
        add_on
    }

    /// For curl.
    pub fn arguments(&self, path: &str) -> String {
        format!("-sS -H 'Host: {HOST}' 'http://127.0.0.1:{}/{path}'", self.proxy_port)
    }

    /// What a caller gets who waits this long.
    pub fn call(&self, seconds: u32) -> String {
        attempt(&format!("curl -i --max-time {seconds} {}", self.arguments(""))).unwrap_or_else(|error| error)
    }

    #[track_caller]
    pub fn await_sleep(&self) {
        self.app.space.until("it to sleep", || self.app.replicas() == 0 && self.app.pods().is_empty());
    }
}

impl Drop for HttpAddOn<'_> {
    /// KEDA has to remove its finalizer.
    fn drop(&mut self) {
        let _ =
            attempt(&format!("kubectl -n {} delete scaledobjects --all --timeout 30s", self.app.space.name));
    }
}

/// The cluster has no DNS, so it gets a hosts file of its own.
fn start_interceptor(app: &App, proxy_port: u16, admin_port: u16) -> Process {
    let space = app.space;
    let hosts = space.write("hosts", format!("{} bot.{}\n", app.expose(), space.name));
    let environment = format!(
        "OTEL_PROM_EXPORTER_ENABLED=false KEDA_HTTP_WATCH_NAMESPACE={} KEDA_HTTP_PROXY_PORT={proxy_port} KEDA_HTTP_ADMIN_PORT={admin_port} \
         unshare --mount sh -c 'mount --bind {hosts} /etc/hosts && exec $0'",
        space.name
    );
    Peer::install("KEDA").start(space, &environment, "interceptor", "")
}

fn start_scaler(space: &Space, admin_port: u16, port: u16) -> Process {
    let labels = json!({"kubernetes.io/service-name": "interceptor"});
    let node = api::get("/api/v1/nodes/node")["status"]["addresses"][0]["address"].take();
    let slice =
        json!({"metadata": {"labels": labels}, "addressType": "IPv4", "endpoints": [{"addresses": [node]}]});
    space.create("discovery.k8s.io/v1", "EndpointSlice", "interceptor", slice);
    let target = "KEDA_HTTP_SCALER_TARGET_ADMIN";
    let environment = format!(
        "OTEL_PROM_EXPORTER_ENABLED=false KEDA_HTTP_SCALER_PORT={port} {target}_NAMESPACE={} {target}_SERVICE=interceptor \
         {target}_DEPLOYMENT=interceptor {target}_PORT={admin_port}",
        space.name
    );
    Peer::install("KEDA").start(space, &environment, "scaler", "")
}
