//! An answer, rendered once in each form that a caller can ask for.

use std::str::FromStr;

use askama::Template;
use bytes::Bytes;
use headers_accept::Accept;
use http::{HeaderMap, HeaderValue, Response, StatusCode, header};
use http_body_util::Full;
use mediatype::{
    MediaType,
    names::{APPLICATION, HTML, JSON, PLAIN, TEXT},
};
use prometheus::{IntCounter, IntCounterVec};

use super::html::Html;
use crate::{api::Time, cluster::responder_config::Answer};

const GENERIC_MESSAGE: &str =
    "This service is paused because it keeps failing to start. Please try again later.";
/// A deploy can end the pause at any moment, so callers are never sent away for long.
const RETRY_AFTER_SECONDS: (u64, u64) = (30, 3600);

/// In order of preference.
static OFFERS: [MediaType; 4] = [
    MediaType::new(TEXT, PLAIN),
    MediaType::new(TEXT, HTML),
    MediaType::from_parts(APPLICATION, mediatype::Name::new_unchecked("problem"), Some(JSON), &[]),
    MediaType::new(APPLICATION, JSON),
];

struct Bodies {
    text: Bytes,
    html: Bytes,
    problem: Bytes,
}

impl Bodies {
    fn new(status: StatusCode, message: &str) -> Self {
        let (code, title) = (status.as_u16(), status.canonical_reason().unwrap_or("Unavailable"));
        let message = if message.trim().is_empty() { GENERIC_MESSAGE } else { message };
        let problem =
            serde_json::json!({"type": "about:blank", "title": title, "status": code, "detail": message});
        Self {
            text: format!("{message}\n").into(),
            html: Html { code, title, message }.render().unwrap_or_default().into(),
            problem: problem.to_string().into(),
        }
    }
}

pub struct Pages {
    status: StatusCode,
    retry_at: Option<Time>,
    own: Bodies,
    generic: Bodies,
    requests: IntCounter,
}

impl Pages {
    pub fn new(answer: &Answer, requests: &IntCounterVec) -> Self {
        let status = StatusCode::from_u16(answer.status_code).unwrap_or(StatusCode::SERVICE_UNAVAILABLE);
        Self {
            status,
            retry_at: answer.retry_at,
            own: Bodies::new(status, &answer.message),
            generic: Bodies::new(StatusCode::SERVICE_UNAVAILABLE, ""),
            requests: requests.with_label_values(&[status.as_str()]),
        }
    }

    /// `generic` is for when this port may belong to someone else by now.
    pub fn respond(&self, request: &HeaderMap, generic: bool) -> Response<Full<Bytes>> {
        self.requests.inc();
        let (status, bodies) =
            if generic { (StatusCode::SERVICE_UNAVAILABLE, &self.generic) } else { (self.status, &self.own) };
        let accept =
            request.get(header::ACCEPT).and_then(|accept| Accept::from_str(accept.to_str().ok()?).ok());
        let mut response = Response::new(Full::default());
        let headers = response.headers_mut();
        headers.reserve(8);
        let (content_type, body) = match accept.as_ref().and_then(|accept| accept.negotiate(&OFFERS)) {
            Some(offer) if offer.subty == HTML => {
                let policy = HeaderValue::from_static("default-src 'none'; style-src 'unsafe-inline'");
                headers.insert(header::CONTENT_SECURITY_POLICY, policy);
                ("text/html; charset=utf-8", &bodies.html)
            }
            Some(offer) if offer.ty == APPLICATION => ("application/problem+json", &bodies.problem),
            _ => ("text/plain; charset=utf-8", &bodies.text),
        };
        let wait = self.retry_at.map_or(0, |retry_at| retry_at.since(Time::now()).as_secs());
        headers.insert(header::RETRY_AFTER, wait.clamp(RETRY_AFTER_SECONDS.0, RETRY_AFTER_SECONDS.1).into());
        headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
        if !matches!(status, StatusCode::NO_CONTENT | StatusCode::RESET_CONTENT) {
            headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
            headers.insert(header::CONTENT_LENGTH, body.len().into());
            headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
            *response.body_mut() = body.clone().into();
        }
        *response.status_mut() = status;
        response
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;
    use http_body_util::BodyExt;

    use super::*;
    use crate::telemetry::ResponderMetrics;

    fn answer(accept: &str, generic: bool) -> (String, String) {
        let message = "<script>alert(\"x\")</script>".into();
        let answer =
            Answer { tenant: "a".into(), status_code: 410, message, retry_at: None, ends_at_retry: false };
        let pages = Pages::new(&answer, &ResponderMetrics::new().unwrap().requests);
        let response =
            pages.respond(&HeaderMap::from_iter([(header::ACCEPT, accept.parse().unwrap())]), generic);
        let content_type = response.headers()[header::CONTENT_TYPE].to_str().unwrap().to_owned();
        let body = response.into_body().collect().now_or_never().unwrap().unwrap().to_bytes();
        (content_type, String::from_utf8(body.into()).unwrap())
    }

    #[test]
    fn the_form_follows_accept() {
        for (accept, expected) in [
            ("*/*", "text/plain"),
            ("text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8", "text/html"),
            ("application/json", "application/problem+json"),
            ("application/problem+json", "application/problem+json"),
            ("text/html;q=0.1, application/json", "application/problem+json"),
            ("image/png", "text/plain"),
            (";;=,q=", "text/plain"),
        ] {
            assert!(answer(accept, false).0.starts_with(expected), "{accept}");
        }
    }

    #[test]
    fn the_message_stays_text() {
        assert!(answer("text/html", false).1.contains("&#60;script&#62;alert(&#34;x&#34;)"));
        let problem: serde_json::Value = serde_json::from_str(&answer("application/json", false).1).unwrap();
        assert_eq!(
            (&problem["status"], &problem["detail"]),
            (&410.into(), &"<script>alert(\"x\")</script>".into())
        );
    }

    #[test]
    fn a_responder_that_has_lost_its_config_shows_nobodys_message() {
        assert_eq!(answer("*/*", true).1.trim(), GENERIC_MESSAGE);
    }
}
