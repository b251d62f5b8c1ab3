//! Tests on one real cluster, with a namespace each. `hack/test` runs the modules in this order, and
//! installs the chart between them.

/// Nothing is installed.
mod bare;
/// As `standalone`, with no policy being made beside them.
mod costs;
/// These change the installation, so they run one at a time.
mod disruptive;
/// The chart's operator runs from the image, under its own service account.
mod installed;
/// Real Argo Rollouts, Flux, Argo CD, KEDA and Knative, which `hack/test` runs only if it is told where they are.
mod peers;
/// It turns the whole cluster back in time, so it runs last.
mod restore;
/// The chart's operator is scaled to zero. Each test runs its own, on its own namespace.
mod standalone;
/// As `costs`, but one at a time, since each makes a policy.
mod traffic;
mod uninstall;
/// Only the CRDs are installed, and are swapped for those of the first release.
mod upgrade;

mod support;
