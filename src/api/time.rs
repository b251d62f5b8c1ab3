//! Instants and durations whose arithmetic cannot overflow, since both come from outside.

use std::{borrow::Cow, fmt, ops::Add, str::FromStr, time::Duration};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// An instant in whole seconds, the precision of Kubernetes' own timestamps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(pub i64);

impl Time {
    pub fn now() -> Self {
        Self(jiff::Timestamp::now().as_second())
    }

    /// Zero if `earlier` is in fact later.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_secs(self.0.saturating_sub(earlier.0).try_into().unwrap_or(0))
    }

    /// How long the system clock takes to reach this instant.
    pub fn remaining(self) -> Duration {
        let now = jiff::Timestamp::now().as_millisecond();
        Duration::from_millis(self.0.saturating_mul(1000).saturating_sub(now).try_into().unwrap_or(0))
    }
}

impl Add<Duration> for Time {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        let seconds = duration.as_secs().saturating_add(u64::from(duration.subsec_nanos() > 0));
        Self(self.0.saturating_add_unsigned(seconds))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        jiff::Timestamp::from_second(self.0).unwrap_or(jiff::Timestamp::MAX).fmt(f)
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        jiff::Timestamp::deserialize(deserializer).map(|time| Self(time.as_second()))
    }
}

impl JsonSchema for Time {
    fn schema_name() -> Cow<'static, str> {
        "Time".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "format": "date-time"})
    }
}

/// A Go duration of at least `LEAST` seconds. It keeps its spelling, so that `24h` does not read back as `86400s`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct GoDuration<const LEAST: u64 = 1> {
    text: String,
    value: Duration,
}

const DURATION_PATTERN: &str = "^([0-9]{1,8}([.][0-9]{1,3})?(ms|s|m|h))+$";

/// A validation rule that keeps quiet about a field that is no duration, whose own rule says so better.
pub fn between_durations(fields: [&str; 2], rule: &str) -> String {
    let [first, second] = fields.map(|field| format!("!self.{field}.matches('{DURATION_PATTERN}')"));
    format!("{first} || {second} || {rule}")
}

impl Default for GoDuration<0> {
    fn default() -> Self {
        Self { text: "0s".into(), value: Duration::ZERO }
    }
}

impl<const LEAST: u64> GoDuration<LEAST> {
    fn rule() -> String {
        format!("must be a Go duration from {LEAST}s to 8760h, such as 90s, 1h30m, or 24h for a day")
    }

    pub fn minutes(minutes: u64) -> Self {
        Self { text: format!("{minutes}m"), value: Duration::from_mins(minutes) }
    }

    pub fn hours(hours: u64) -> Self {
        Self { text: format!("{hours}h"), value: Duration::from_hours(hours) }
    }

    pub fn get(&self) -> Duration {
        self.value
    }
}

impl<const LEAST: u64> FromStr for GoDuration<LEAST> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let allowed = Duration::from_secs(LEAST)..=Duration::from_hours(8760);
        match text.parse::<kube::core::Duration>() {
            Ok(value) if !value.is_negative() && allowed.contains(&Duration::from(value)) => {
                Ok(Self { text: text.into(), value: value.into() })
            }
            _ => Err(format!("{text:?} {}", Self::rule())),
        }
    }
}

impl<const LEAST: u64> TryFrom<String> for GoDuration<LEAST> {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl<const LEAST: u64> From<GoDuration<LEAST>> for String {
    fn from(duration: GoDuration<LEAST>) -> Self {
        duration.text
    }
}

impl<const LEAST: u64> JsonSchema for GoDuration<LEAST> {
    fn schema_name() -> Cow<'static, str> {
        format!("GoDuration{LEAST}").into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let bare_zero = if LEAST == 0 { "self == '0' || " } else { "" };
        json_schema!({
            "type": "string",
            "maxLength": 32,
            "x-kubernetes-validations": [{
                "rule": format!("{bare_zero}self.matches('{DURATION_PATTERN}') && \
                    duration(self) >= duration('{LEAST}s') && duration(self) <= duration('8760h')"),
                "message": Self::rule(),
            }],
        })
    }
}

/// A length of time as people type it on a command line, such as `2h` or `30d`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Period(pub Duration);

impl FromStr for Period {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let span: Option<jiff::Span> = text.parse().ok();
        let signed = span.and_then(|span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok());
        let length = signed.and_then(|signed| Duration::try_from(signed).ok());
        let allowed = Duration::from_secs(1)..=Duration::from_hours(3650 * 24);
        let length = length.filter(|length| allowed.contains(length));
        length.map(Self).ok_or_else(|| "give a time from 1s to 3650d, such as 90m, 2h or 30d".into())
    }
}

/// A duration for people to read, such as `1h 5m 3s`.
pub fn spoken(duration: Duration) -> String {
    format!("{:#}", jiff::SignedDuration::from_secs(duration.as_secs().try_into().unwrap_or(i64::MAX)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_reads_back_as_written() {
        let duration: GoDuration = serde_json::from_str(r#""1h30m""#).unwrap();
        assert_eq!(duration.get(), Duration::from_mins(90));
        assert_eq!(serde_json::to_string(&duration).unwrap(), r#""1h30m""#);
    }

    #[test]
    fn what_is_no_usable_duration_is_refused() {
        for text in ["", "0", "0s", "-5m", "1d", "5", "9000h", "99999999999999999999999h"] {
            assert!(text.parse::<GoDuration>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_duration_that_may_be_zero_takes_both_spellings() {
        for text in ["0", "0s"] {
            assert_eq!(text.parse::<GoDuration<0>>().unwrap().get(), Duration::ZERO);
        }
    }

    #[test]
    fn a_period_takes_days_and_weeks() {
        for (text, hours) in [("2h", 2), ("30d", 720), ("1w", 168), ("1d12h", 36)] {
            assert_eq!(text.parse(), Ok(Period(Duration::from_hours(hours))));
        }
        for text in ["", "2", "-2h", "0s", "1mo", "99999d"] {
            assert!(text.parse::<Period>().is_err(), "{text}");
        }
    }

    #[test]
    fn arithmetic_saturates() {
        assert_eq!(Time(5) + Duration::MAX, Time(i64::MAX));
        assert_eq!(Time(5).since(Time(9)), Duration::ZERO);
        assert!(Time(i64::MAX).to_string().starts_with("9999-"));
    }
}
