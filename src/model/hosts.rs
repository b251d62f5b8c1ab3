//! Finding what may be a Service's DNS name in a template or a log. Nothing is ever looked up or called.

use std::collections::BTreeSet;

const MOST_HOSTS: usize = 256;
const LONGEST_LABEL: usize = 63;

/// The first labels of the names in some text. Most are no Service's; only the cluster can tell.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hosts {
    /// Each label with the one after it, which would be the namespace. Empty for a name of one label.
    pairs: BTreeSet<(String, String)>,
}

impl Hosts {
    pub fn find_in(&mut self, text: &str) {
        let names = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '.');
        for name in names.filter(|name| name.starts_with(|c: char| c.is_ascii_lowercase())) {
            // A pod of a StatefulSet is one label ahead of its Service.
            let labels: Vec<&str> = name.split('.').take(3).collect();
            let pairs = labels.iter().zip(labels.iter().skip(1).chain([&""]));
            for (label, next) in pairs.filter(|(label, next)| label.len().max(next.len()) <= LONGEST_LABEL) {
                // Plain words are many, and must leave room for the names with a namespace.
                let room = if next.is_empty() { MOST_HOSTS / 2 } else { MOST_HOSTS };
                if self.pairs.len() < room {
                    self.pairs.insert(((*label).into(), (*next).into()));
                }
            }
        }
    }

    pub fn add(&mut self, name: &str, namespace: &str) {
        self.pairs.insert((name.into(), namespace.into()));
    }

    pub fn namespaces(&self) -> impl Iterator<Item = &str> {
        self.pairs.iter().map(|(_, namespace)| namespace.as_str())
    }

    /// `namespace` is None for the workload's own, in which the name alone will do.
    pub fn names(&self, service: &str, namespace: Option<&str>) -> bool {
        self.pairs
            .iter()
            .any(|(name, next)| name == service && namespace.is_none_or(|namespace| next == namespace))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn services_are_found_in_urls_and_error_messages() {
        let mut hosts = Hosts::default();
        hosts.find_in("postgres://app:secret@db.data.svc.cluster.local:5432/shop,kafka-0.kafka.queues:9092");
        hosts.find_in(r#"dial tcp: lookup "cache.infra". Then: redis:6379 refused"#);
        for (service, namespace) in
            [("db", Some("data")), ("kafka", Some("queues")), ("cache", Some("infra")), ("redis", None)]
        {
            assert!(hosts.names(service, namespace), "{service}");
        }
        assert!(!hosts.names("db", Some("infra")) && !hosts.names("edis", None));
    }
}
