use crate::support::{operator::Operator, *};

#[test]
fn operators_that_watch_a_namespace_each_add_up_a_policys_counts() {
    let spaces = [Space::new("first"), Space::new("second")];
    let names = spaces.each_ref().map(|space| &space.name);
    let in_both = json!({"key": "kubernetes.io/metadata.name", "operator": "In", "values": names});
    let selector = json!({"matchLabels": null, "matchExpressions": [in_both]});
    let policy = Policy::new(&spaces[0], 1, json!({"namespaceSelector": selector}));
    let _operators = spaces.each_ref().map(|space| Operator::start(space, ""));
    spaces[0].deploy(&staged::manifest("healthy"));
    let apps = spaces.each_ref().map(|space| space.deploy(&staged::manifest("bot")));
    apps.iter().for_each(App::crash_until_open);
    policy.await_counts([3, 2, 0, 2]);
    api::delete(&apps[1].path());
    policy.await_counts([2, 1, 0, 1]);
}
