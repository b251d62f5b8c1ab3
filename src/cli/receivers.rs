//! The file of receivers, and `test-message`.

use std::path::PathBuf;

use anyhow::{Context, ensure};

use super::output;
use crate::{
    api::{Channel, spoken},
    decide::deliveries::Reply,
    input,
    notify::{Message, Receivers, TEST_STANDS_FOR},
};

#[derive(clap::Args)]
pub struct ReceiversFile {
    /// A YAML file with `clusterName` and `receivers`
    #[arg(long, value_name = "FILE", env = "CRASHLOOP_BREAKER_CONFIG")]
    config: Option<PathBuf>,
    /// Where a receiver's `secretKeyRef` is looked up, as NAME/KEY
    #[arg(long, value_name = "DIR", default_value = "/etc/crashloop-breaker/secrets")]
    secrets_dir: PathBuf,
}

impl ReceiversFile {
    pub fn read(&self) -> anyhow::Result<Receivers> {
        let Some(path) = &self.config else { return Ok(Receivers::default()) };
        let mut receivers = None;
        let read = input::open(path).and_then(|input| {
            input::documents(input, |document| {
                ensure!(receivers.is_none(), "it holds more than one document");
                receivers = Some(Receivers::new(document, &self.secrets_dir)?);
                Ok(())
            })
        });
        read.with_context(|| format!("bad configuration in {}", path.display()))?;
        Ok(receivers.unwrap_or_default())
    }
}

#[derive(clap::Args)]
pub struct TestArgs {
    /// The receiver's name
    #[arg(default_value = crate::api::DEFAULT_RECEIVER)]
    receiver: String,
    /// The value of an owner annotation, to try mail to its addresses
    #[arg(long)]
    owner: Option<String>,
    #[command(flatten)]
    file: ReceiversFile,
}

pub async fn send_test(args: TestArgs) -> anyhow::Result<()> {
    ensure!(
        args.file.config.is_some(),
        "pass --config, or run it where the receivers are: \
         kubectl -n crashloop-breaker exec deploy/crashloop-breaker -- /crashloop-breaker test-message"
    );
    let Receivers { cluster_name, by_name, secrets } = args.file.read()?;
    let receiver = by_name.get(&args.receiver).with_context(|| {
        format!("there is no receiver named {:?}, only {:?}", args.receiver, Vec::from_iter(by_name.keys()))
    })?;
    let mut failures = 0;
    for (channel, (sender, _)) in &receiver.channels {
        let message = Message { owner: args.owner.clone(), ..Message::test(&cluster_name, false) };
        let mut outcome = sender.send(&message, &[], &secrets).await;
        if *channel == Channel::PagerDuty && matches!(outcome, Reply::Delivered(_)) {
            outcome = sender.send(&Message::test(&cluster_name, true), &[], &secrets).await;
        }
        let result = match outcome {
            Reply::Delivered(None) if *channel == Channel::PagerDuty => {
                "delivered, and resolved again at once, which may be too soon to page anyone".into()
            }
            Reply::Delivered(None) if *channel == Channel::Alertmanager => {
                format!(
                    "accepted. It notifies after its group_wait, and the alert ends in {}",
                    spoken(TEST_STANDS_FOR)
                )
            }
            Reply::Delivered(None) => "delivered".into(),
            Reply::Delivered(Some(remark)) => format!("delivered, but {remark}"),
            Reply::Retry { error, .. } | Reply::Partly { error, .. } | Reply::Refused(error) => {
                failures += 1;
                format!("failed: {error}")
            }
        };
        output::print(&format!("{channel:?}: {result}"))?;
    }
    ensure!(failures == 0, "{failures} of {} channels failed", receiver.channels.len());
    Ok(())
}
