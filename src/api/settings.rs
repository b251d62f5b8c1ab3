//! The annotation that lays a part of a breaker's spec over a policy's template.

use serde_json::{Map, Value, json};

use super::{Mode, Rules, Template};

pub const SETTINGS_ANNOTATION: &str = "crashloopbreaker.io/settings";
/// The operator keeps the annotation of every workload in memory.
pub const MOST_SETTINGS_BYTES: usize = 2048;

/// Each ends a sentence that begins with the annotation.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BadSettings {
    #[error("is longer than {MOST_SETTINGS_BYTES} bytes")]
    TooLong,
    #[error("is not valid YAML: {0}")]
    NotYaml(String),
    #[error("must hold fields of a breaker's spec, such as {{probe: {{timeout: 30m}}}}")]
    NotFields,
    #[error("has the unknown field {0}")]
    UnknownField(String),
    #[error("has a wrong value: {0}")]
    WrongValue(String),
    #[error("may lower the mode, and not raise it from {from:?} to {to:?}")]
    RaisesMode { from: Mode, to: Mode },
    #[error("may not set trip.force")]
    SetsForce,
}

impl Template {
    pub fn with_settings(&self, text: &str) -> Result<Self, BadSettings> {
        let mut fields = read(text)?;
        let mode = match fields.remove("mode") {
            Some(word) => known_mode(word)?,
            None => self.mode,
        };
        let rules = rules_with(&self.rules, fields)?;
        if strength(mode) > strength(self.mode) {
            return Err(BadSettings::RaisesMode { from: self.mode, to: mode });
        }
        if rules.trip.force && !self.rules.trip.force {
            return Err(BadSettings::SetsForce);
        }
        Ok(Self { mode, rules })
    }

    /// For a workload whose settings cannot be used. Its owner is still told of a loop.
    pub fn stopping_nothing(&self) -> Self {
        let mode = if self.mode == Mode::Enforce { Mode::Notify } else { self.mode };
        Self { mode, ..self.clone() }
    }
}

fn read(text: &str) -> Result<Map<String, Value>, BadSettings> {
    if text.len() > MOST_SETTINGS_BYTES {
        return Err(BadSettings::TooLong);
    }
    let mut options = serde_saphyr::Options::default();
    options.with_snippet = false;
    // Aliases could make a short text expand to a huge value.
    options.alias_limits.max_total_replayed_events = MOST_SETTINGS_BYTES;
    match serde_saphyr::from_str_with_options(text, options) {
        Ok(Value::Object(fields)) => Ok(fields),
        Ok(Value::Null) => Ok(Map::new()),
        Ok(_) => Err(BadSettings::NotFields),
        Err(error) => Err(BadSettings::NotYaml(error.to_string())),
    }
}

fn known_mode(word: Value) -> Result<Mode, BadSettings> {
    serde_json::from_value(word)
        .map_err(|_| BadSettings::WrongValue("mode must be Observe, Notify or Enforce".into()))
}

fn strength(mode: Mode) -> u8 {
    match mode {
        Mode::Observe => 0,
        Mode::Notify => 1,
        Mode::Enforce => 2,
    }
}

fn rules_with(rules: &Rules, fields: Map<String, Value>) -> Result<Rules, BadSettings> {
    let mut merged = json!(rules);
    lay_over(&mut merged, Value::Object(fields));
    // YAML reads a duration of 0 as a number.
    if let Some(grace) = merged.pointer_mut("/trip/grace").filter(|grace| **grace == 0) {
        *grace = "0s".into();
    }
    let mut unknown = None;
    let mut note_unknown = |path: serde_ignored::Path| _ = unknown.get_or_insert(path.to_string());
    let rules: Rules =
        serde_path_to_error::deserialize(serde_ignored::Deserializer::new(merged, &mut note_unknown))
            .map_err(|error| BadSettings::WrongValue(error.to_string()))?;
    unknown.map_or(Ok(rules), |path| Err(BadSettings::UnknownField(path)))
}

/// A list replaces the one below it.
fn lay_over(base: &mut Value, top: Value) {
    match (base, top) {
        (Value::Object(base), Value::Object(fields)) => {
            for (name, value) in fields {
                lay_over(base.entry(name).or_insert(Value::Null), value);
            }
        }

        (base, top) => *base = top,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn template(mode: &str) -> Template {
        serde_json::from_value(json!({"mode": mode, "stop": "KeepCount", "trip": {"grace": "24h"}})).unwrap()
    }

    #[test]
    fn one_setting_changes_and_the_rest_stays_however_it_is_typed() {
        let mut expected = template("Enforce");
        expected.rules.probe.timeout = "30m".parse().unwrap();
        for text in [
            "{probe: {timeout: 30m}}",
            r#"{"probe":{"timeout":"30m"}}"#,
            "\u{feff}# slow start\r\nprobe:\r\n  timeout: 30m\r\n",
            "---\nprobe: {timeout: 30m}\nmode: Enforce\ntrip: {force: false}",
        ] {
            assert_eq!(template("Enforce").with_settings(text), Ok(expected.clone()), "{text}");
        }
        assert_eq!(template("Enforce").with_settings(" "), Ok(template("Enforce")));
        assert_eq!(template("Enforce").with_settings("mode: Observe"), Ok(template("Observe")));
        assert!(
            template("Enforce").with_settings("trip: {grace: 0}").unwrap().rules.trip.grace.get().is_zero()
        );
    }

    #[test]
    fn what_cannot_be_used_is_named() {
        for (text, words) in [
            ("{probe: {timeout: 30m}", "not valid YAML"),
            ("{probe: {timeout: 1m, timeout: 2m}}", "not valid YAML"),
            ("probe.timeout=30m", "must hold fields"),
            ("probe: {timeOut: 30m}", "unknown field probe.timeOut"),
            ("targetRef: {name: other}", "unknown field targetRef"),
            ("probe: {timeout: 30}", "probe.timeout"),
            ("trip: {grace: 2d}", "24h for a day"),
            ("mode: observe", "mode must be"),
            ("stop: Never", "expected `ScaleToZero` or `KeepCount`"),
            ("mode: Enforce", "not raise it from Notify to Enforce"),
            ("trip: {force: true}", "may not set trip.force"),
            (&format!("response: {{message: {}}}", "a".repeat(3000)), "longer than 2048 bytes"),
        ] {
            let error = template("Notify").with_settings(text).unwrap_err().to_string();
            assert!(error.contains(words), "{text}: {error}");
        }
    }
}
