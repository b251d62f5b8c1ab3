//! An owner's request to keep a tripped workload stopped, with no probes.

use super::CrashLoopBreaker;

pub const PARK_ANNOTATION: &str = "crashloopbreaker.io/parked";
/// The value that the operator writes when someone has scaled a probe to zero.
const PARKED_BY_SCALE: &str = "scaled-to-zero";
const POD_PREFIX: &str = "pod/";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Park<'a> {
    UntilEnded,
    /// Scaling it up again ends this one too.
    ByScale,
    /// For as long as this pod lives.
    ForPod(&'a str),
}

impl Park<'_> {
    pub fn annotation(self) -> String {
        match self {
            Self::UntilEnded => "true".into(),
            Self::ByScale => PARKED_BY_SCALE.into(),
            Self::ForPod(name) => format!("{POD_PREFIX}{name}"),
        }
    }
}

impl CrashLoopBreaker {
    pub fn park_request(&self) -> Option<Park<'_>> {
        let value = self.annotation(PARK_ANNOTATION)?.trim();
        match value.strip_prefix(POD_PREFIX) {
            Some(pod) => Some(Park::ForPod(pod)),
            None if value == PARKED_BY_SCALE => Some(Park::ByScale),
            None => (!value.eq_ignore_ascii_case("false")).then_some(Park::UntilEnded),
        }
    }
}
