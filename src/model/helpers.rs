//! Which of a pod's containers is the app. `helpers.yaml` lists those that are not.

use std::sync::LazyLock;

use serde::Deserialize;

use super::Patterns;

#[derive(Default, Deserialize)]
struct Helpers {
    injected: Patterns,
    listed: Patterns,
}

static HELPERS: LazyLock<Helpers> =
    LazyLock::new(|| serde_saphyr::from_str(include_str!("helpers.yaml")).unwrap_or_default());

/// The one that is most likely the app comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    App,
    Helper,
    Injected,
}

fn role(name: &str, image: &str) -> Role {
    let last_part = image.rsplit('/').next().unwrap_or_default();
    let repository = last_part.split([':', '@']).next().unwrap_or_default();
    let is_in = |patterns: &Patterns| patterns.matches(name) || patterns.matches(repository);
    if is_in(&HELPERS.injected) {
        Role::Injected
    } else if is_in(&HELPERS.listed) {
        Role::Helper
    } else {
        Role::App
    }
}

/// Takes each container's name and image, and gives the name of the first that is no helper.
pub fn main_among<'a>(containers: impl Iterator<Item = (&'a str, &'a str)>) -> Option<&'a str> {
    containers.min_by(|one, other| role(one.0, one.1).cmp(&role(other.0, other.1))).map(|(name, _)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_main_container_is_the_first_that_is_no_helper_by_name_or_image() {
        let app = ("app", "registry.example:5000/shop/api:1");
        for (containers, main) in [
            (vec![app, ("worker", "worker")], "app"),
            (vec![("kube-rbac-proxy", "x"), app], "app"),
            (vec![("db", "gcr.example/connectors/cloud-sql-proxy:2.11"), app], "app"),
            (vec![("metrics", "example/redis_exporter@sha256:00"), app], "app"),
            (vec![("fluent-bit", "x"), ("config-reloader", "x")], "fluent-bit"),
            (vec![("istio-proxy", "x"), ("oauth2-proxy", "x")], "oauth2-proxy"),
        ] {
            assert_eq!(main_among(containers.into_iter()), Some(main));
        }
    }
}
