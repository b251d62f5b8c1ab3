//! Who is told about a workload.

use super::Receivers;
use crate::{
    api::{CrashLoopBreaker, DEFAULT_RECEIVER, MAX_RECEIVERS},
    decide::notices::{Audience, Recipient},
    model::{Meta, Workload},
};

const MAX_OWNER_BYTES: usize = 512;
const MAX_NAME_BYTES: usize = 63;

fn one_line(text: &str, max_bytes: usize) -> String {
    let line = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let line = line.collect::<Vec<_>>().join(" ");
    line[..line.floor_char_boundary(max_bytes)].into()
}

impl Receivers {
    pub fn audience(
        &self,
        breaker: &CrashLoopBreaker,
        workload: Option<&Workload>,
        namespace: &Meta,
    ) -> Audience {
        let sources = workload.map(|workload| &workload.metadata).into_iter().chain([namespace]);
        let owner = sources.clone().find_map(|source| source.annotations.owner.as_deref());
        let mut names: Vec<String> = match sources
            .clone()
            .find_map(|source| source.annotations.receivers.as_deref())
        {
            Some(list) => list.split([',', ' ', '\n']).map(|name| one_line(name, MAX_NAME_BYTES)).collect(),
            None => breaker.spec.rules.notify.receivers.clone(),
        };
        names.retain(|name| !name.is_empty());
        names.sort();
        names.dedup();
        names.truncate(MAX_RECEIVERS);
        let has_unknown = names.iter().any(|name| self.get(name, breaker.namespace()).is_err());
        if has_unknown && !names.iter().any(|name| name == DEFAULT_RECEIVER) {
            names.push(DEFAULT_RECEIVER.into());
        }
        let recipients_of = |name: &str| {
            let recipient =
                |channel, wants_recovery| Recipient { receiver: name.into(), channel, wants_recovery };
            match self.get(name, breaker.namespace()) {
                Ok(receiver) => receiver
                    .channels
                    .keys()
                    .map(|channel| recipient(Ok(*channel), receiver.send_recovery || channel.has_alerts()))
                    .collect(),
                // Every breaker names it unless told otherwise. Without it the Event is the message.
                Err(_) if name == DEFAULT_RECEIVER && !self.by_name.contains_key(name) => Vec::new(),
                Err(refusal) => vec![recipient(Err(refusal), false)],
            }
        };
        let admins = recipients_of(DEFAULT_RECEIVER).into_iter().filter(|admin| admin.channel.is_ok());
        Audience {
            owner: owner.map(|owner| one_line(owner, MAX_OWNER_BYTES)),
            recipients: names.iter().flat_map(|name| recipients_of(name)).collect(),
            admins: admins.collect(),
        }
    }
}
