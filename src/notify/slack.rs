//! A Slack incoming webhook.

use std::time::Duration;

use serde_json::{Value, json};

use super::{message::Message, pace::Pace};

/// Slack refuses a section of more than 3,000 characters. The rest is room for markup.
const MAX_SECTION_BYTES: usize = 2900;

/// Slack takes about one message a second.
pub const PACE: Pace = Pace { messages: 1, period: Duration::from_millis(1100) };

pub fn payload(message: &Message) -> Value {
    let markup =
        |text: String| json!({"type": "section", "text": {"type": "mrkdwn", "verbatim": true, "text": text}});
    let code = |title: &str, text: &str| markup(format!("*{title}*\n```\n{}\n```", escape(text)));
    let facts: Vec<String> =
        message.facts().into_iter().map(|(label, value)| format!("{label}: {value}")).collect();
    let mut blocks = vec![
        markup(format!("*{}*", escape(&message.summary))),
        json!({"type": "section", "text": {"type": "plain_text", "emoji": false, "text": escape(&facts.join("\n"))}}),
    ];
    blocks.extend(message.commands().map(|commands| code("To recover, do one of these", &commands)));
    blocks.extend(message.log_tail().map(|log| code("Last log lines", log)));
    json!({"text": escape(&message.summary), "blocks": blocks, "unfurl_links": false, "unfurl_media": false})
}

/// Keeps the end of a text that is too long. Slack has no escape for a backtick, so it gets a look-alike.
fn escape(text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('`', "ˋ");
    text[text.ceil_char_boundary(text.len().saturating_sub(MAX_SECTION_BYTES))..].into()
}
