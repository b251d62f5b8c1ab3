//! The admin's receivers, checked at start-up. Errors name the key and never quote its value.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use anyhow::{Context, anyhow, bail, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::{
    alertmanager::{self, Alertmanager},
    http::Endpoint,
    message::Message,
    pager_duty::{self, PagerDuty},
    secret::Secret,
    slack,
    smtp::{self, Smtp},
    teams,
    webhook::{self, Webhook},
};
use crate::{api::Channel, decide::deliveries::Reply};

/// How many messages one channel sends at a time.
pub const TURNS: u32 = 4;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct File {
    cluster_name: String,
    receivers: BTreeMap<String, ReceiverConfig>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct ReceiverConfig {
    namespaces: Vec<String>,
    send_recovery: bool,
    include_logs: bool,
    webhook: Option<webhook::Config>,
    slack: Option<ChatConfig>,
    smtp: Option<smtp::Config>,
    teams: Option<ChatConfig>,
    pager_duty: Option<pager_duty::Config>,
    alertmanager: Option<alertmanager::Config>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ChatConfig {
    url: Secret,
}

pub enum Sender {
    Webhook(Webhook),
    Slack(Endpoint),
    Smtp(Box<Smtp>),
    Teams(Endpoint),
    PagerDuty(PagerDuty),
    Alertmanager(Alertmanager),
}

impl Sender {
    pub async fn await_turn(&self, secrets: &Path) {
        match self {
            Self::Slack(endpoint) => endpoint.await_turn(slack::PACE, secrets).await,
            Self::Teams(endpoint) => endpoint.await_turn(teams::PACE, secrets).await,
            _ => {}
        }
    }

    /// `reached`: those of its addresses that have the message already.
    pub async fn send(&self, message: &Message, reached: &[String], secrets: &Path) -> Reply {
        let sent = match self {
            Self::Webhook(webhook) => webhook.send(message, secrets).await,
            Self::Slack(endpoint) => endpoint.post_json(secrets, &slack::payload(message)).await,
            Self::Smtp(smtp) => smtp.send(message, reached, secrets).await,
            Self::Teams(endpoint) => endpoint.post_json(secrets, &teams::payload(message)).await,
            Self::PagerDuty(pager_duty) => pager_duty.send(message, secrets).await,
            Self::Alertmanager(alertmanager) => alertmanager.send(&[message], secrets).await,
        };
        // A Secret that is missing or wrong for now can be mended with no restart.
        sent.unwrap_or_else(|error| Reply::Retry { error: format!("{error:#}"), after: None })
    }
}

pub struct Receiver {
    namespaces: Vec<String>,
    pub send_recovery: bool,
    pub include_logs: bool,
    /// Each channel has its own limit of parallel sends, so one that hangs delays no other.
    pub channels: BTreeMap<Channel, (Sender, tokio::sync::Semaphore)>,
}

impl Receiver {
    fn new(config: ReceiverConfig, secrets: &Path) -> anyhow::Result<Self> {
        let mut senders = Vec::new();
        if let Some(config) = config.webhook {
            senders
                .push((Channel::Webhook, Sender::Webhook(Webhook::new(config, secrets).context("webhook")?)));
        }
        if let Some(ChatConfig { url }) = config.slack {
            senders.push((Channel::Slack, Sender::Slack(Endpoint::new(url, secrets).context("slack")?)));
        }
        if let Some(config) = config.smtp {
            senders.push((Channel::Smtp, Sender::Smtp(Smtp::new(config, secrets).context("smtp")?.into())));
        }
        if let Some(ChatConfig { url }) = config.teams {
            senders.push((Channel::Teams, Sender::Teams(Endpoint::new(url, secrets).context("teams")?)));
        }
        if let Some(config) = config.pager_duty {
            senders.push((
                Channel::PagerDuty,
                Sender::PagerDuty(PagerDuty::new(config, secrets).context("pagerDuty")?),
            ));
        }
        if let Some(config) = config.alertmanager {
            let alertmanager = Alertmanager::new(config, secrets).context("alertmanager")?;
            senders.push((Channel::Alertmanager, Sender::Alertmanager(alertmanager)));
        }
        ensure!(!senders.is_empty(), "needs a webhook, slack, smtp, teams, pagerDuty or alertmanager");
        let with_turns = |(channel, sender)| (channel, (sender, tokio::sync::Semaphore::new(TURNS as usize)));
        Ok(Self {
            namespaces: config.namespaces,
            send_recovery: config.send_recovery,
            include_logs: config.include_logs,
            channels: senders.into_iter().map(with_turns).collect(),
        })
    }
}

#[derive(Default)]
pub struct Receivers {
    pub cluster_name: String,
    pub by_name: BTreeMap<String, Receiver>,
    /// Where Secrets are mounted.
    pub secrets: PathBuf,
}

impl Receivers {
    pub fn new(document: Value, secrets: &Path) -> anyhow::Result<Self> {
        let file: File = serde_path_to_error::deserialize(document).map_err(|error| {
            let problem = error.inner().to_string();
            let quotes_no_value =
                problem.starts_with("unknown field") || problem.starts_with("missing field");
            anyhow!(
                "{}: {}",
                error.path(),
                if quotes_no_value { &problem } else { "has the wrong type or value" }
            )
        })?;
        let mut by_name = BTreeMap::new();
        for (name, config) in file.receivers {
            match Receiver::new(config, secrets) {
                Ok(receiver) => by_name.insert(name, receiver),
                Err(error) => {
                    // The outer contexts are the keys that lead to the problem.
                    let chain: Vec<String> = error.chain().map(ToString::to_string).collect();
                    let (keys, problem) =
                        chain.split_at(chain.iter().take_while(|part| !part.contains(' ')).count());
                    let path: String = keys.iter().flat_map(|key| [".", key]).collect();
                    bail!("receivers.{name}{path}: {}", problem.join(": "))
                }
            };
        }
        Ok(Self { cluster_name: file.cluster_name, by_name, secrets: secrets.into() })
    }

    /// A receiver that is closed to the namespace gives the same error as a missing one, so tenants cannot learn its
    /// name.
    pub fn get(&self, name: &str, namespace: &str) -> Result<&Receiver, String> {
        let allows = |receiver: &&Receiver| {
            receiver.namespaces.is_empty() || receiver.namespaces.iter().any(|allowed| allowed == namespace)
        };
        self.by_name
            .get(name)
            .filter(allows)
            .ok_or_else(|| "no receiver of this name is open to this namespace".into())
    }
}
