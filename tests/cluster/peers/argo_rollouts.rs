use crate::support::{argo::*, peer::Peer, shell::free_port, *};

fn with_controller(life: impl FnOnce(&Space)) {
    let space = Space::new("real-argo");
    let flags = format!(
        "--namespaced -n {} --leader-elect=false --metricsport {} --healthzPort {}",
        space.name,
        free_port(),
        free_port()
    );
    let _controller = Peer::install("ARGO_ROLLOUTS").start(&space, "", "rollouts-controller", &flags);
    life(&space);
    space.kubectl("delete rollouts --all");
}

#[test]
#[ignore = "needs ARGO_ROLLOUTS"]
fn a_stable_revision_that_loops() {
    with_controller(|space| stable_revision_loops(space, Template::Own));
}

#[test]
#[ignore = "needs ARGO_ROLLOUTS"]
fn a_workload_ref_with_no_replicas() {
    with_controller(|space| stable_revision_loops(space, Template::Referenced));
}

#[test]
#[ignore = "needs ARGO_ROLLOUTS"]
fn a_bad_canary() {
    with_controller(|space| bad_update(space, canary()));
}

#[test]
#[ignore = "needs ARGO_ROLLOUTS"]
fn a_bad_preview() {
    with_controller(|space| bad_update(space, blue_green()));
}

#[test]
#[ignore = "needs ARGO_ROLLOUTS"]
fn a_paused_rollout() {
    with_controller(paused_rollout_loops);
}

#[test]
#[ignore = "needs ARGO_ROLLOUTS"]
fn a_broken_migration_keeps_its_deployment() {
    with_controller(broken_rollout_takes_over);
}

#[test]
#[ignore = "needs ARGO_ROLLOUTS"]
fn blue_green_keeps_its_active_service() {
    with_controller(broken_preview_beside_active_pods);
}
