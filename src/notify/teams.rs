//! Microsoft Teams, through a Workflows webhook that posts an Adaptive Card.

use std::time::Duration;

use serde_json::{Value, json};

use super::{message::Message, pace::Pace};

/// Teams takes 28 KB, counted in UTF-16, and each line costs some markup.
const MOST_LOG_LINES: usize = 20;

/// Teams shows 25 posts of one flow in 5 minutes. The rest is room for the time that a post takes.
pub const PACE: Pace = Pace { messages: 25, period: Duration::from_secs(330) };

/// A TextBlock or a FactSet reads its text as Markdown. A TextRun does not, so owners' text stays text.
pub fn payload(message: &Message) -> Value {
    let bold = |text: &str| json!({"type": "TextRun", "text": text, "weight": "Bolder"});
    let paragraph = |spacing: &str, runs: Vec<Value>| json!({"type": "RichTextBlock", "spacing": spacing, "inlines": runs});
    let mut body = vec![paragraph("None", vec![bold(&message.summary)])];
    for (label, value) in message.facts() {
        body.push(paragraph(
            "Small",
            vec![bold(&format!("{label}: ")), json!({"type": "TextRun", "text": value})],
        ));
    }
    let commands = message.commands();
    for (title, text) in
        [("To recover, do one of these", commands.as_deref()), ("Last log lines", message.log_tail())]
    {
        let lines: Vec<&str> = text.unwrap_or_default().lines().filter(|line| !line.is_empty()).collect();
        body.extend((!lines.is_empty()).then(|| paragraph("Medium", vec![bold(title)])));
        for line in &lines[lines.len().saturating_sub(MOST_LOG_LINES)..] {
            body.push(paragraph(
                "None",
                vec![json!({"type": "TextRun", "text": line, "fontType": "Monospace"})],
            ));
        }
    }
    let card = json!({
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "type": "AdaptiveCard",
        "version": "1.4",
        "msteams": {"width": "Full"},
        "body": body,
    });
    json!({"type": "message", "attachments": [{"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": null, "content": card}]})
}
