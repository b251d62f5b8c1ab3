//! Asking why the pods of a revision are not up. It is the examination that `scan` and `explain` make.

use super::Name;
use crate::{
    api::Time,
    evidence::Diagnoser,
    scan::{Report, Scanner, Suspicion},
};

pub struct Inquiry {
    pub name: Name,
    pub(super) template_hash: String,
    /// It holds only that revision's pods.
    pub(super) scanner: Scanner,
}

pub struct Answer {
    pub name: Name,
    pub(super) template_hash: String,
    pub(super) asked_at: Time,
    /// None if nothing is wrong.
    pub(super) report: Option<Report>,
}

impl Inquiry {
    pub async fn examine(self, diagnoser: &Diagnoser<'_>) -> Answer {
        let Self { name, template_hash, scanner } = self;
        let surveys = scanner.surveys(None);
        let report = match surveys.iter().find_map(|survey| Some((survey, Suspicion::of(survey)?))) {
            Some((survey, suspicion)) => suspicion.examine(survey, diagnoser).await,
            None => None,
        };
        Answer { name, template_hash, asked_at: scanner.now(), report }
    }
}
