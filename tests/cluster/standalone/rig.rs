//! An operator behind a proxy that makes its requests go wrong, which is started again whenever it is killed.

use std::collections::BTreeSet;

use crate::support::{inbox::Inbox, operator::Operator, proxy::Proxy, *};

pub struct Rig<'a> {
    pub proxy: Proxy,
    space: &'a Space,
    inbox: Inbox,
    flags: String,
    operator: Operator,
}

impl<'a> Rig<'a> {
    pub fn start(space: &'a Space, prepare: impl Fn(&Proxy)) -> Self {
        let (proxy, inbox) = (Proxy::start(space), Inbox::open());
        stage_responder(space);
        let config =
            space.write("config.json", json!({"receivers": {"default": {"webhook": {"url": inbox.url()}}}}));
        let flags = format!(
            "-n {} --responder responder --rollback --argo-rollouts --config {config} {}",
            space.name, proxy.flag
        );
        prepare(&proxy);
        let operator = spawn(space, &flags, &proxy);
        operator.await_log("leading");
        Self { proxy, space, inbox, flags, operator }
    }

    /// A stop that is refused for 10 seconds is told as such, and corrected later. A slow machine gets there.
    pub fn message_ids(&self) -> usize {
        let mut letters = self.inbox.letters();
        letters.retain(|letter| letter.json()["data"]["refusal"].is_null());
        letters.iter().map(|letter| letter.header("webhook-id")).collect::<BTreeSet<_>>().len()
    }

    #[track_caller]
    pub fn await_outcome(&mut self, step: &str, expected: &Value, mut observe: impl FnMut(&Self) -> Value) {
        let mut last_seen = LastSeen(Value::Null);
        until(&format!("{step} to end in {expected}"), || {
            if self.operator.process.child.try_wait().unwrap().is_some() {
                assert!(!self.operator.process.log().contains("panicked"));
                self.operator = spawn(self.space, &self.flags, &self.proxy);
            }
            last_seen.0 = observe(self);
            last_seen.0 == *expected
        });
    }
}

fn spawn(space: &Space, flags: &str, proxy: &Proxy) -> Operator {
    let operator = Operator::spawn(space, "POD_NAME=only", flags);
    proxy.plan.lock().victim = operator.process.child.id();
    operator
}

struct LastSeen(Value);

impl Drop for LastSeen {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("last seen: {}", self.0);
        }
    }
}

/// A ConfigMap and an endpoint, with no pod behind them.
pub fn stage_responder(space: &Space) {
    space.create("v1", "ConfigMap", "responder", json!({}));
    let labels = json!({"kubernetes.io/service-name": "responder"});
    let slice = json!({"metadata": {"labels": labels}, "addressType": "IPv4", "endpoints": [{"addresses": ["10.244.3.251"]}]});
    space.create("discovery.k8s.io/v1", "EndpointSlice", "responder", slice);
}
