//! The metrics. Their names are public API. Labels are object names and fixed words, never free text.

use prometheus::{
    Histogram, HistogramOpts, IntCounter, IntCounterVec, IntGauge, IntGaugeVec, Opts, Registry, Result,
    TextEncoder, core::Collector,
};

use crate::{
    api::{Cause, Reason, State},
    model::Key,
};

struct Metrics(Registry);

impl Metrics {
    fn new() -> Result<Self> {
        let metrics = Self(Registry::new_custom(Some("crashloop_breaker".into()), None)?);
        let build = metrics.gauges("build_info", "Always 1, with the version as a label.", &["version"])?;
        build.with_label_values(&[env!("CARGO_PKG_VERSION")]).set(1);
        Ok(metrics)
    }

    fn add<T: Collector + Clone + 'static>(&self, metric: T) -> Result<T> {
        self.0.register(Box::new(metric.clone())).map(|()| metric)
    }

    fn gauges(&self, name: &str, help: &str, labels: &[&str]) -> Result<IntGaugeVec> {
        self.add(IntGaugeVec::new(Opts::new(name, help), labels)?)
    }

    /// The known values start at zero, so that `increase` sees their first step.
    fn counters(&self, name: &str, help: &str, label: &str, known: &[&str]) -> Result<IntCounterVec> {
        let counters = self.add(IntCounterVec::new(Opts::new(name, help), &[label])?)?;
        known.iter().for_each(|value| counters.with_label_values(&[value]).reset());
        Ok(counters)
    }

    fn render(&self) -> String {
        TextEncoder::new().encode_to_string(&self.0.gather()).unwrap_or_default()
    }
}

pub struct OperatorMetrics {
    all: Metrics,
    state: IntGaugeVec,
    cause: IntGaugeVec,
    retrying: IntGaugeVec,
    pub bursts: IntCounter,
    pub trips: IntCounter,
    pub resets: IntCounterVec,
    pub probes: IntCounterVec,
    pub deliveries: IntCounterVec,
    pub reconcile_errors: IntCounterVec,
    pub reconcile_seconds: Histogram,
    pub watch_up: IntGaugeVec,
    pub leader: IntGauge,
}

impl OperatorMetrics {
    pub fn new() -> Result<Self> {
        let all = Metrics::new()?;
        let duration = HistogramOpts::new("reconcile_duration_seconds", "How long one pass took.");
        Ok(Self {
            cause: all.gauges(
                "cause",
                "Always 1, with the cause of each failing workload as a label.",
                &["namespace", "breaker", "workload", "cause"],
            )?,
            state: all.gauges(
                "state",
                "Always 1, with each breaker's state and reason as labels.",
                &["namespace", "breaker", "workload", "state", "reason"],
            )?,
            retrying: all.gauges(
                "deliveries_retrying",
                "A breaker's deliveries that have failed and will be tried again.",
                &["namespace", "breaker", "workload"],
            )?,
            bursts: all.add(IntCounter::new("bursts_total", "Bursts counted.")?)?,
            trips: all.add(IntCounter::new("trips_total", "Trips from Closed.")?)?,
            resets: all.counters(
                "resets_total",
                "Tripped breakers that closed.",
                "reason",
                &["Deployed", "ProbeSucceeded", "Released"],
            )?,
            probes: all.counters("probes_total", "Probes that ended.", "result", &["succeeded", "failed"])?,
            deliveries: all.add(IntCounterVec::new(
                Opts::new("deliveries_total", "Attempts to deliver a message."),
                &["receiver", "result"],
            )?)?,
            reconcile_errors: all.counters(
                "reconcile_errors_total",
                "Passes that failed and will be tried again.",
                "cause",
                &["conflict", "forbidden", "unreachable", "other"],
            )?,
            reconcile_seconds: all.add(Histogram::with_opts(duration)?)?,
            watch_up: all.gauges("watch_up", "Whether each watch is open.", &["watch"])?,
            leader: all.add(IntGauge::new("leader", "Whether this replica acts.")?)?,
            all,
        })
    }

    /// Takes each breaker's target, name, state, reason and number of deliveries being retried.
    pub fn render<'a>(
        &self,
        breakers: impl Iterator<Item = (&'a Key, &'a str, State, Reason, Option<Cause>, usize)>,
    ) -> String {
        for (key, name, state, reason, cause, retrying) in breakers {
            let labels = [&key.namespace, name, &key.name, &state.to_string(), &reason.to_string()];
            self.state.with_label_values(&labels).set(1);
            if let Some(cause) = cause {
                self.cause.with_label_values(&[&key.namespace, name, &key.name, &cause.to_string()]).set(1);
            }
            if retrying > 0 {
                self.retrying.with_label_values(&labels[..3]).set(retrying.try_into().unwrap_or(i64::MAX));
            }
        }
        let text = self.all.render();
        self.state.reset();
        self.cause.reset();
        self.retrying.reset();
        text
    }
}

pub struct ResponderMetrics {
    all: Metrics,
    pub requests: IntCounterVec,
    pub refused_connections: IntCounter,
    pub watch_up: IntGauge,
}

impl ResponderMetrics {
    pub fn new() -> Result<Self> {
        let all = Metrics::new()?;
        let refused = IntCounter::new("responder_refused_connections_total", "Connections over the limit.")?;
        Ok(Self {
            requests: all.counters("responder_requests_total", "Requests answered.", "code", &["503"])?,
            refused_connections: all.add(refused)?,
            watch_up: all
                .gauges("watch_up", "Whether each watch is open.", &["watch"])?
                .with_label_values(&["board"]),
            all,
        })
    }

    pub fn render(&self) -> String {
        self.all.render()
    }
}
