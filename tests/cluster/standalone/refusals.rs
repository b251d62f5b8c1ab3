use super::messages::config_flag;
use crate::support::{
    inbox::Inbox,
    operator::Operator,
    proxy::{Proxy, Refusal},
    shell::assert_has,
    *,
};

#[test]
fn a_scale_down_that_is_refused_with_any_code_is_shown_told_and_probed() {
    let space = Space::new("refused");
    let (proxy, inbox) = (Proxy::start(&space), Inbox::open());
    let config = config_flag(&space, &json!({"default": {"webhook": {"url": inbox.url()}}}));
    let _operator = Operator::start(&space, &format!("{config} {}", proxy.flag));
    let apps = [400, 403, 422, 500].map(|code| {
        let name = format!("bot-{code}");
        proxy.plan.lock().refusals.push(Refusal { part: format!("/{name}/scale"), code, times: usize::MAX });
        let app = space.guarded(&staged::manifest(&name).replicas(3), json!({}));
        until("the refusal to show", || {
            app.crash(0);
            text(&app.status()["message"]).contains("left running")
        });
        app
    });
    for letter in inbox.await_letters(4) {
        assert_has(&letter.body, &["could not be scaled to zero", "injected"]);
    }
    for app in &apps {
        let ready = app.condition("Ready");
        assert_eq!([&ready["status"], &ready["message"]], ["False", "injected"]);
        app.request_probe();
        app.await_reason("Probing");
    }
    proxy.plan.lock().refusals.clear();
    apps.iter().for_each(App::crash_until_open);
    assert_has(&inbox.await_letters(8)[7].body, &["was scaled to zero"]);
}
