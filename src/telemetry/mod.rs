//! Logs, metrics, and the endpoints that probes and Prometheus call.

mod metrics;

pub use metrics::{OperatorMetrics, ResponderMetrics};

use std::{
    convert::Infallible,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    time::Duration,
};

use bytes::Bytes;
use futures::{StreamExt, stream};
use http::{Request, Response, StatusCode, header};
use http_body_util::Full;
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};

const MAX_CONNECTIONS: usize = 64;
const CONNECTION_DEADLINE: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum LogFormat {
    #[default]
    Text,
    Json,
}

pub fn init_logs(format: LogFormat) {
    let logs = tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false);
    match format {
        LogFormat::Text => logs.init(),
        LogFormat::Json => logs.json().flatten_event(true).init(),
    }
}

pub trait Report {
    fn is_ready(&self) -> bool;
    fn metrics(&self) -> String;
}

/// Listens on every address of both IP families, or of IPv4 alone on a node without IPv6.
pub async fn listen(port: u16) -> std::io::Result<TcpListener> {
    let addresses = [SocketAddr::from((Ipv6Addr::UNSPECIFIED, port)), (Ipv4Addr::UNSPECIFIED, port).into()];
    TcpListener::bind(&addresses[..]).await
}

/// Waits out a failure, such as having no file descriptor left.
pub async fn accept(listener: &TcpListener) -> TcpStream {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => return stream,
            Err(error) => tracing::warn!(%error, "cannot accept a connection"),
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

/// Serves `/healthz`, `/readyz` and `/metrics` until it is dropped.
pub async fn serve(listener: Option<TcpListener>, report: &impl Report) {
    let Some(listener) = listener else { return std::future::pending().await };
    let connections = stream::repeat(()).then(|()| accept(&listener));
    connections
        .for_each_concurrent(MAX_CONNECTIONS, async |stream| {
            let service = service_fn(async |request| Ok::<_, Infallible>(answer(&request, report)));
            let connection =
                http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(stream), service);
            let _ = tokio::time::timeout(CONNECTION_DEADLINE, connection).await;
        })
        .await;
}

fn answer(request: &Request<Incoming>, report: &impl Report) -> Response<Full<Bytes>> {
    let (status, body) = match request.uri().path() {
        // ingress-nginx can send a tripped workload's callers to this port, if the Service's targetPort has its number.
        _ if request.headers().contains_key("x-real-ip") => {
            (StatusCode::SERVICE_UNAVAILABLE, "This service is paused. Please try again later.\n".into())
        }
        "/metrics" => (StatusCode::OK, report.metrics()),
        "/readyz" if !report.is_ready() => (StatusCode::SERVICE_UNAVAILABLE, "not synced\n".into()),
        "/healthz" | "/readyz" => (StatusCode::OK, "ok\n".into()),
        _ => (StatusCode::NOT_FOUND, "not found\n".into()),
    };
    let mut response = Response::new(body.into());
    *response.status_mut() = status;
    response
        .headers_mut()
        .insert(header::CONTENT_TYPE, header::HeaderValue::from_static(prometheus::TEXT_FORMAT));
    response
}
