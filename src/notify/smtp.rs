//! E-mail, to the owner's addresses in the domains that the admin allows.

use std::path::Path;

use anyhow::{Context, anyhow, bail, ensure};
use lettre::{
    Address, AsyncSmtpTransport, AsyncTransport, Tokio1Executor,
    message::{Mailbox, header::ContentType},
    transport::smtp::authentication::Credentials,
};
use serde::Deserialize;

use super::{http::DEADLINE, message::Message, secret::Secret};
use crate::decide::deliveries::Outcome;

const MAX_OWNER_ADDRESSES: usize = 10;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Config {
    host: String,
    port: Option<u16>,
    #[serde(default)]
    tls: Tls,
    username: Option<Secret>,
    password: Option<Secret>,
    from: String,
    #[serde(default)]
    to: Vec<String>,
    #[serde(default)]
    allowed_domains: Vec<String>,
}

#[derive(Default, Deserialize)]
enum Tls {
    #[default]
    #[serde(rename = "STARTTLS")]
    Start,
    Implicit,
    None,
}

pub struct Smtp {
    transport: AsyncSmtpTransport<Tokio1Executor>,
    from: Mailbox,
    fallback: Vec<Mailbox>,
    allowed_domains: Vec<String>,
}

impl Smtp {
    pub fn new(config: Config, secrets: &Path) -> anyhow::Result<Self> {
        let is_host = !config.host.is_empty() && !config.host.contains(['/', ' ', '@']);
        is_host.then_some(()).context("must be a host name").context("host")?;
        let mut transport = match config.tls {
            Tls::Start => {
                AsyncSmtpTransport::<Tokio1Executor>::starttls_relay(&config.host).context("host")?
            }
            Tls::Implicit => AsyncSmtpTransport::<Tokio1Executor>::relay(&config.host).context("host")?,
            Tls::None => AsyncSmtpTransport::<Tokio1Executor>::builder_dangerous(&config.host),
        };
        if let Some(port) = config.port {
            transport = transport.port(port);
        }
        match (&config.username, &config.password) {
            (Some(username), Some(password)) => {
                let (username, password) = (
                    username.read(secrets).context("username")?,
                    password.read(secrets).context("password")?,
                );
                transport = transport.credentials(Credentials::new(username, password));
            }
            (None, None) => {}
            _ => bail!("needs both username and password, or neither"),
        }
        ensure!(!config.to.is_empty() || !config.allowed_domains.is_empty(), "needs to or allowedDomains");
        let mailbox =
            |text: &String| text.parse::<Mailbox>().map_err(|_| anyhow!("is not an e-mail address"));
        Ok(Self {
            transport: transport.build(),
            from: mailbox(&config.from).context("from")?,
            fallback: config.to.iter().map(mailbox).collect::<anyhow::Result<_>>().context("to")?,
            allowed_domains: config.allowed_domains,
        })
    }

    /// The addresses to write to, and a remark if the owner annotation names others.
    pub(super) fn recipients(&self, owner: &str) -> (Vec<Mailbox>, Option<String>) {
        // Quotes, `%` and `!` in a local part can make a relay forward the mail to another domain.
        let is_allowed = |address: &Address| {
            address.user().chars().all(|c| c.is_ascii_alphanumeric() || "._+-'".contains(c))
                && self.allowed_domains.iter().any(|domain| domain.eq_ignore_ascii_case(address.domain()))
        };
        let named: Vec<Address> =
            owner.split([',', ';', ' ', '<', '>']).filter_map(|word| word.parse().ok()).collect();
        let allowed: Vec<Mailbox> = named
            .iter()
            .filter(|address| is_allowed(address))
            .take(MAX_OWNER_ADDRESSES)
            .cloned()
            .map(Into::into)
            .collect();
        let remark = (allowed.len() < named.len())
            .then(|| "the owner annotation names addresses that are not allowed".into());
        (if allowed.is_empty() { self.fallback.clone() } else { allowed }, remark)
    }

    pub async fn send(&self, message: &Message) -> Outcome {
        let (recipients, remark) = self.recipients(message.owner.as_deref().unwrap_or_default());
        if recipients.is_empty() {
            return Outcome::Refused(
                remark.unwrap_or_else(|| "the owner annotation names no address".into()),
            );
        }
        let mail =
            (recipients.into_iter().fold(lettre::Message::builder(), |mail, recipient| mail.to(recipient)))
                .from(self.from.clone())
                .subject(&message.summary)
                .message_id(Some(format!("<{}@crashloopbreaker.io>", message.id)))
                .header(ContentType::TEXT_PLAIN);
        let mail = match mail.body(message.text()) {
            Ok(mail) => mail,
            Err(error) => return Outcome::Refused(error.to_string()),
        };
        let error = match tokio::time::timeout(DEADLINE * 2, self.transport.send(mail)).await {
            Ok(Ok(_)) => return Outcome::Delivered(remark),
            Ok(Err(error)) => error,
            Err(_) => return Outcome::Retry { error: "operation timed out".into(), after: None },
        };
        // The server's own words could repeat the credentials.
        match error.status() {
            Some(code) if error.is_permanent() => Outcome::Refused(format!("SMTP {code}")),
            Some(code) => Outcome::Retry { error: format!("SMTP {code}"), after: None },
            None if error.is_response() => {
                Outcome::Retry { error: "the answer is not SMTP".into(), after: None }
            }
            None => Outcome::Retry { error: error.to_string(), after: None },
        }
    }
}
