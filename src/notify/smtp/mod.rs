//! E-mail, to the owner's addresses in the domains that the admin allows.

mod server;

use std::path::Path;

use anyhow::{Context, anyhow, ensure};
use lettre::{
    Address,
    message::{Mailbox, header::ContentType},
    transport::smtp::{authentication::Credentials, extension::ClientId},
};
use serde::Deserialize;

use super::{message::Message, secret::Secret};
use crate::{api::digest, decide::deliveries::Reply};
use server::{MailError, Server, Tls};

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
    hello_name: Option<String>,
    from: String,
    #[serde(default)]
    to: Vec<String>,
    #[serde(default)]
    allowed_domains: Vec<String>,
}

pub struct Smtp {
    server: Server,
    login: Option<(Secret, Secret)>,
    from: Mailbox,
    fallback: Vec<Mailbox>,
    allowed_domains: Vec<String>,
}

fn host_name(text: String) -> anyhow::Result<String> {
    let is_name = !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:".contains(c));
    is_name.then_some(text).context("must be a host name")
}

impl Smtp {
    pub fn new(config: Config, secrets: &Path) -> anyhow::Result<Self> {
        let host = host_name(config.host).context("host")?;
        ensure!(
            config.username.is_some() == config.password.is_some(),
            "needs both username and password, or neither"
        );
        ensure!(!config.to.is_empty() || !config.allowed_domains.is_empty(), "needs to or allowedDomains");
        let mailbox =
            |text: &String| text.parse::<Mailbox>().map_err(|_| anyhow!("is not an e-mail address"));
        let from = mailbox(&config.from).context("from")?;
        // Relays such as Google's refuse a greeting with a loopback address.
        let hello_name =
            config.hello_name.map_or(Ok(from.email.domain().into()), host_name).context("helloName")?;
        let smtp = Self {
            server: Server::new(host, config.port, config.tls, ClientId::Domain(hello_name)),
            login: config.username.zip(config.password),
            from,
            fallback: config.to.iter().map(mailbox).collect::<anyhow::Result<_>>().context("to")?,
            allowed_domains: config.allowed_domains,
        };
        smtp.credentials(secrets).map(|_| smtp)
    }

    fn credentials(&self, secrets: &Path) -> anyhow::Result<Option<Credentials>> {
        let Some((username, password)) = &self.login else { return Ok(None) };
        Ok(Some(Credentials::new(
            username.read(secrets).context("username")?,
            password.read(secrets).context("password")?,
        )))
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

    /// Each recipient gets a mail of their own, since one that is refused would fail a shared one for all.
    pub async fn send(&self, message: &Message, reached: &[String], secrets: &Path) -> anyhow::Result<Reply> {
        let (recipients, mut remark) = self.recipients(message.owner.as_deref().unwrap_or_default());
        let credentials = self.credentials(secrets)?;
        let (mut reached, mut passing_error) = (reached.to_vec(), None);
        for recipient in recipients {
            let mark = digest(recipient.email.as_ref());
            if reached.contains(&mark) {
                continue;
            }
            let mail = lettre::Message::builder()
                .from(self.from.clone())
                .to(recipient)
                .subject(&message.summary)
                .message_id(Some(format!("<{}.{mark:.8}@crashloopbreaker.io>", message.id)))
                .header(ContentType::TEXT_PLAIN)
                .body(message.text())?;
            match self.server.deliver(&mail, credentials.as_ref()).await {
                Ok(()) => reached.push(mark),
                Err(MailError::Refused(error)) => remark = Some(format!("{error} for a recipient")),
                Err(MailError::Deferred(error)) => passing_error = Some(error),
                Err(MailError::NoSession(error)) => return Ok(Reply::Partly { reached, error }),
            }
        }
        Ok(match passing_error {
            Some(error) => Reply::Partly { reached, error },
            None if reached.is_empty() => {
                Reply::Refused(remark.unwrap_or_else(|| "the owner annotation names no address".into()))
            }
            None => Reply::Delivered(remark),
        })
    }
}
