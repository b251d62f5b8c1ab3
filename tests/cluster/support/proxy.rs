//! Passes an operator's requests on to the real API server, and makes them go wrong on demand.

use std::{
    io,
    sync::Arc,
    time::{Duration, Instant},
};

use bytes::Bytes;
use futures::{FutureExt, StreamExt};
use http::{Method, Request, Response};
use http_body_util::{BodyExt, BodyStream, Full, StreamBody, combinators::UnsyncBoxBody};
use hyper::body::{Frame, Incoming};
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::{Space, api::CLIENT, inbox::serve, json, shell::free_port};

pub const TEST_POLICY_PREFIX: &str = "test-";
pub const RETRY_AFTER: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    KillBefore,
    KillAfter,
    Answer(u16),
    LoseReply,
}

#[derive(Clone, Debug)]
pub struct Exchange {
    pub method: Method,
    pub path: String,
    pub body: String,
    /// None unless the API server has answered.
    pub code: Option<u16>,
    /// Of the answer, unless it is a watch.
    pub answer_bytes: usize,
    pub asked_at: Instant,
}

impl Exchange {
    pub fn is_lease(&self) -> bool {
        self.path.contains("/leases")
    }

    /// Every operator writes the counts of every policy, also of one that a test beside it has made.
    fn counts_for_a_test_policy(&self) -> bool {
        self.path.contains(&format!("/clustercrashlooppolicies/{TEST_POLICY_PREFIX}"))
    }

    fn is_background(&self) -> bool {
        self.is_lease() || self.counts_for_a_test_policy()
    }

    pub fn is_write(&self) -> bool {
        self.method != Method::GET && !self.is_background()
    }
}

/// Writes with `part` in their URL or body get this code, so many times.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub part: String,
    pub code: u16,
    pub times: usize,
}

impl Refusal {
    /// Through some seconds of retries.
    pub fn lasting(part: &str, code: u16) -> Self {
        Self { part: part.into(), code, times: 7 }
    }
}

#[derive(Default)]
pub struct Plan {
    /// Strikes the write that comes after this many others.
    pub fault: Option<(usize, Fault)>,
    pub struck: usize,
    /// The process that the kill faults end.
    pub victim: u32,
    /// The watch of this kind lags behind the others.
    pub slow_kind: Option<&'static str>,
    /// Requests with this in their URL get 500.
    pub refused: Option<&'static str>,
    pub refusals: Vec<Refusal>,
    /// The next read with this in its URL gets 429.
    pub throttled: Option<&'static str>,
    /// Every request but a watch takes this much longer.
    pub delay: Duration,
    /// Requests with this in their URL get no answer.
    pub stalled: Option<&'static str>,
    /// Writes with this in their URL wait until it is cleared, as in a slow admission webhook. The victim
    /// is then killed before it gets the answer.
    pub held: Option<&'static str>,
    pub speaks_only_json: bool,
    /// Nothing is passed on, and nothing is answered.
    pub cut_off: bool,
    pub exchanges: Vec<Exchange>,
    watched: Vec<String>,
    expired: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Proxy {
    pub plan: Arc<Mutex<Plan>>,
    drop_watches: Arc<Notify>,
    freeze_watches: Arc<Notify>,
    /// The flag that sends an operator through this proxy.
    pub flag: String,
}

type Answer = io::Result<Response<UnsyncBoxBody<Bytes, io::Error>>>;

fn refusal(code: u16) -> Answer {
    let status = json!({"kind": "Status", "status": "Failure", "code": code, "message": "injected"});
    let body = Full::from(status.to_string()).map_err(io::Error::other);
    Ok(Response::builder()
        .status(code)
        .header("retry-after", RETRY_AFTER.as_secs())
        .body(body.boxed_unsync())
        .unwrap())
}

impl Proxy {
    pub fn start(space: &Space) -> Self {
        let port = free_port();
        let config = json!({
            "current-context": "proxy",
            "contexts": [{"name": "proxy", "context": {"cluster": "proxy"}}],
            "clusters": [{"name": "proxy", "cluster": {"server": format!("http://127.0.0.1:{port}")}}],
        });
        let flag = format!("--kubeconfig {}", space.write(&format!("proxy-{port}"), config));
        let proxy = Self { flag, ..Self::default() };
        let served = proxy.clone();
        serve(port, move |request| served.clone().pass(request));
        proxy
    }

    pub fn drop_watches(&self) {
        self.drop_watches.notify_waiters();
    }

    /// Each watch stays open, and sends nothing more.
    pub fn freeze_watches(&self) {
        self.freeze_watches.notify_waiters();
    }

    /// Each watch is dropped, and gets 410 when it resumes.
    pub fn expire_watches(&self) {
        let mut plan = self.plan.lock();
        plan.expired = plan.watched.clone();
        self.drop_watches();
    }

    pub fn writes(&self) -> Vec<Exchange> {
        self.plan.lock().exchanges.iter().filter(|exchange| exchange.is_write()).cloned().collect()
    }

    /// All that is asked while `happen` runs, but for the lease, the watches and the counts of tests' policies.
    pub fn requests_during(&self, happen: impl FnOnce()) -> Vec<Exchange> {
        let before = self.plan.lock().exchanges.len();
        happen();
        let is_other =
            |exchange: &&Exchange| !exchange.is_background() && !exchange.path.contains("watch=true");
        self.plan.lock().exchanges[before..].iter().filter(is_other).cloned().collect()
    }

    fn kill(&self) -> Answer {
        super::shell::run(&format!("kill -KILL {}", self.plan.lock().victim));
        Err(io::Error::other("killed"))
    }

    async fn pass(self, request: Request<Incoming>) -> Answer {
        let (mut head, body) = request.into_parts();
        head.headers.remove("host");
        let body = body.collect().await.map_err(io::Error::other)?.to_bytes();
        let (method, path) = (head.method.clone(), head.uri.to_string());
        let text = String::from_utf8_lossy(&body).into();
        let exchange =
            Exchange { method, path, body: text, code: None, answer_bytes: 0, asked_at: Instant::now() };
        let watched = exchange.path.split_once("watch=true").map(|(collection, _)| collection.to_owned());
        let path = exchange.path.clone();
        let (index, mut fault, cut_off) = self.plan.lock().admit(exchange, watched.as_ref());
        let is_stalled = self.plan.lock().stalled.is_some_and(|part| path.contains(part));
        match fault {
            _ if cut_off || is_stalled => std::future::pending().await,
            Some(Fault::KillBefore) => return self.kill(),
            Some(Fault::Answer(code)) => return refusal(code),
            _ => {}
        }
        let delay = self.plan.lock().delay;
        if watched.is_none() && !delay.is_zero() {
            tokio::time::sleep(delay).await;
        }
        while self.plan.lock().held.is_some_and(|part| path.contains(part)) {
            fault = Some(Fault::KillAfter);
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        if self.plan.lock().speaks_only_json && head.headers["accept"].to_str().unwrap().contains("protobuf")
        {
            head.headers.insert("accept", "application/json".parse().unwrap());
        }
        let dropped = self.drop_watches.clone().notified_owned();
        let frozen = self.freeze_watches.clone().notified_owned();
        let response = CLIENT.send(Request::from_parts(head, Vec::from(body).into())).await;
        let response = response.map_err(io::Error::other)?;
        self.plan.lock().exchanges[index].code = Some(response.status().as_u16());
        match (fault, watched) {
            (Some(Fault::KillAfter), _) => self.kill(),
            (Some(_), _) => Err(io::Error::other("the reply is lost")),
            (None, None) => Ok(response.map(|body| {
                let count = move |frame: Frame<Bytes>| {
                    self.plan.lock().exchanges[index].answer_bytes += frame.data_ref().map_or(0, Bytes::len);
                    frame
                };
                body.map_frame(count).map_err(io::Error::other).boxed_unsync()
            })),
            (None, Some(collection)) => {
                let is_slow =
                    self.plan.lock().slow_kind.is_some_and(|kind| collection.contains(&format!("/{kind}?")));
                let lag = Duration::from_millis(if is_slow { 1500 } else { 0 });
                Ok(response.map(|body| {
                    let frames = BodyStream::new(body).map(move |frame| async move {
                        tokio::time::sleep(lag).await;
                        frame.map_err(io::Error::other)
                    });
                    let mut frozen = Box::pin(frozen.fuse());
                    let mut is_frozen = false;
                    let frames = frames.buffered(1000).filter(move |_| {
                        is_frozen |= (&mut frozen).now_or_never().is_some();
                        std::future::ready(!is_frozen)
                    });
                    StreamBody::new(frames.take_until(dropped)).boxed_unsync()
                }))
            }
        }
    }
}

impl Plan {
    fn admit(&mut self, exchange: Exchange, watched: Option<&String>) -> (usize, Option<Fault>, bool) {
        let mut fault = self.refused.filter(|part| exchange.path.contains(part)).map(|_| Fault::Answer(500));
        if let Some(collection) = watched {
            if self.expired.extract_if(.., |expired| expired == collection).count() > 0 {
                fault = Some(Fault::Answer(410));
            }
            self.watched.push(collection.clone());
        } else if exchange.is_write()
            && let Some((others, planned)) = self.fault.take()
        {
            match others.checked_sub(1) {
                Some(others) => self.fault = Some((others, planned)),
                None => fault = Some(planned),
            }
        }
        let applies = |refusal: &&mut Refusal| {
            let has_part = exchange.path.contains(&refusal.part) || exchange.body.contains(&refusal.part);
            exchange.is_write() && refusal.times > 0 && has_part
        };
        if let Some(refusal) = self.refusals.iter_mut().find(applies) {
            refusal.times -= 1;
            fault = Some(Fault::Answer(refusal.code));
        }
        if self.throttled.take_if(|part| exchange.path.contains(*part)).is_some() {
            fault = Some(Fault::Answer(429));
        }
        self.struck += usize::from(fault.is_some());
        self.exchanges.push(exchange);
        (self.exchanges.len() - 1, fault, self.cut_off)
    }
}
