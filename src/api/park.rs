//! An owner's request to keep a tripped workload stopped, with no probes.

use super::CrashLoopBreaker;

pub const PARK_ANNOTATION: &str = "crashloopbreaker.io/parked";
/// The names of the debug pods that have the workload's claims, with commas between them.
pub const DEBUG_PODS_ANNOTATION: &str = "crashloopbreaker.io/debug-pods";
/// Each costs a read in every pass.
pub const MOST_DEBUG_PODS: usize = 16;
/// The value that the operator writes when someone has scaled a probe to zero.
const PARKED_BY_SCALE: &str = "scaled-to-zero";
/// Formats up to 3 named the one debug pod in the park's annotation, after this.
const POD_PREFIX: &str = "pod/";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Park {
    UntilEnded,
    /// Scaling it up again ends this one too.
    ByScale,
}

impl Park {
    pub fn annotation(self) -> String {
        match self {
            Self::UntilEnded => "true".into(),
            Self::ByScale => PARKED_BY_SCALE.into(),
        }
    }
}

impl CrashLoopBreaker {
    pub fn park_request(&self) -> Option<Park> {
        match self.annotation(PARK_ANNOTATION)?.trim() {
            PARKED_BY_SCALE => Some(Park::ByScale),
            value if value.starts_with(POD_PREFIX) || value.eq_ignore_ascii_case("false") => None,
            _ => Some(Park::UntilEnded),
        }
    }

    /// Some of them may have ended.
    pub fn debug_pods(&self) -> Vec<&str> {
        let listed = self.annotation(DEBUG_PODS_ANNOTATION).unwrap_or_default().split(',');
        let of_park =
            self.annotation(PARK_ANNOTATION).and_then(|value| value.trim().strip_prefix(POD_PREFIX));
        listed.chain(of_park).map(str::trim).filter(|name| !name.is_empty()).take(MOST_DEBUG_PODS).collect()
    }
}
