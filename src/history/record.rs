//! Building a record from the statuses that a breaker goes through.

use crate::{
    api::{
        BreakerStatus, ConditionType, CrashLoopBreaker, Diagnosis, IncidentSpec, LastCrash, Moment, Reason,
        Seconds, State, Time, Truth,
    },
    decide::{Facts, message},
    model::one_line,
    redact::redact,
};

const FIRST_MOMENTS_KEPT: usize = 10;
const MOST_MOMENTS: usize = 30;

/// What one status says of its incident.
#[derive(Clone, Debug, PartialEq)]
pub struct Sighting {
    /// With no totals and no timeline.
    pub record: IncidentSpec,
    moment: Moment,
}

impl Sighting {
    /// None unless the status has an incident.
    pub fn of(breaker: &CrashLoopBreaker, status: &BreakerStatus, facts: &Facts) -> Option<Self> {
        let incident = status.incident.as_ref()?;
        let is_healthy = status.truth(ConditionType::Healthy) == Truth::True;
        let ended_by = match incident.closed_by {
            Some(Reason::Watching | Reason::Failing) if is_healthy => Some(Reason::Recovered),
            other => other,
        };
        // After a deploy the status is about the next revision.
        let is_of_incident = !incident.superseded || status.reason == Reason::RolledBack;
        let rolled_back = status.rollback.as_ref().filter(|_| status.reason == Reason::RolledBack);
        let revision = status.revision.clone().filter(|_| !incident.superseded);
        let running = facts.members.as_ref().and_then(|members| members.current.as_ref());
        let pods = status.saved_replicas.or(running.map(|revision| revision.capacity));
        let record = IncidentSpec {
            target_ref: breaker.spec.target_ref.clone(),
            id: incident.id.clone(),
            owner: facts.audience.as_ref().and_then(|audience| audience.owner.clone()),
            revision: rolled_back.map(|rollback| rollback.from_revision.clone()).or(revision),
            mode: breaker.spec.mode,
            started_at: incident.started_at,
            ended_at: incident.closed_at,
            ended_by,
            was_helped: incident.was_helped,
            pods: pods.filter(|_| incident.closed_at.is_none()).unwrap_or(0),
            crash: status.last_crash.clone().filter(|_| is_of_incident),
            diagnosis: status.diagnosis.clone().filter(|_| is_of_incident),
            cannot_start: status.cannot_start.clone().filter(|_| is_of_incident),
            ..IncidentSpec::default()
        };
        let message = one_line(&message::without_advice(status));
        Some(Self {
            record,
            moment: Moment { time: status.since?, state: status.state, reason: status.reason, message },
        })
    }

    /// A summary that is enough to tell whether a later status adds anything to the record.
    pub fn without_log(&self) -> Self {
        let mut sighting = self.clone();
        if let Some(log) = sighting.record.crash.as_mut().and_then(|crash| crash.log_tail.as_mut()) {
            *log = String::new();
        }
        sighting
    }

    pub fn is_same_moment(&self, other: &Self) -> bool {
        self.record.id == other.record.id && is_same(&self.moment, &other.moment)
    }

    /// A hold has a new crash at each burst, which is not worth a write.
    pub fn adds_to(&self, earlier: &Self) -> bool {
        let has_log =
            |sighting: &Self| sighting.record.crash.as_ref().is_some_and(|crash| crash.log_tail.is_some());
        let cause = |sighting: &Self| sighting.record.diagnosis.as_ref().map(|diagnosis| diagnosis.cause);
        !self.is_same_moment(earlier)
            || self.record.ended_by != earlier.record.ended_by
            || (cause(self).is_some() && cause(self) != cause(earlier))
            || (has_log(self) && !has_log(earlier))
            || (self.moment.state == State::Open && self.moment.message != earlier.moment.message)
    }

    /// Doing it twice changes nothing.
    pub fn add_to(&self, record: &mut IncidentSpec) {
        let mut seen = self.record.clone();
        // The first release stored logs as they were.
        if let Some(log) = seen.crash.as_mut().and_then(|crash| crash.log_tail.as_mut()) {
            *log = redact(log);
        }
        if record.timeline.last().is_some_and(|last| last.time > self.moment.time) {
            return;
        }
        if record.ended_at.is_none() || seen.ended_at.is_none() {
            record.mode = seen.mode;
        }
        record.owner = seen.owner.or(record.owner.take());
        record.revision = record.revision.take().or(seen.revision);
        record.pods = record.pods.max(seen.pods);
        record.crash = seen.crash.or(record.crash.take());
        record.diagnosis = seen.diagnosis.or(record.diagnosis.take());
        record.cannot_start = seen.cannot_start.or(record.cannot_start.take());
        // An incident that ended by itself keeps that ending, even if a deploy follows.
        let is_open_to_correction =
            matches!(record.ended_by, None | Some(Reason::Watching | Reason::Failing | Reason::Snoozed));
        if record.ended_at != seen.ended_at || is_open_to_correction {
            (record.ended_by, record.was_helped) = (seen.ended_by, seen.was_helped);
        }
        record.ended_at = seen.ended_at;
        record.note(self.moment.clone());
    }
}

fn is_same(one: &Moment, other: &Moment) -> bool {
    (one.time, one.state, one.reason) == (other.time, other.state, other.reason)
}

impl IncidentSpec {
    fn note(&mut self, moment: Moment) {
        if let Some(last) = self.timeline.last_mut().filter(|last| is_same(last, &moment)) {
            last.message = moment.message;
            return;
        }
        self.seconds = self.seconds_until(moment.time);
        let was_closed = self.timeline.last().is_none_or(|last| last.state == State::Closed);
        let is_trip = (was_closed && moment.state != State::Closed) || moment.reason == Reason::RolledBack;
        let is_failed_probe = !was_closed
            && moment.state == State::Open
            && !matches!(moment.reason, Reason::CrashLooping | Reason::Parked);
        self.trips = self.trips.saturating_add(is_trip.into());
        self.failed_probes = self.failed_probes.saturating_add(is_failed_probe.into());
        self.would_trip |= moment.reason == Reason::WouldTrip;
        self.in_grace |= moment.reason == Reason::InGrace;
        self.timeline.push(moment);
        if self.timeline.len() > MOST_MOMENTS {
            self.timeline.remove(FIRST_MOMENTS_KEPT);
        }
    }

    /// What the report needs of it, once its namespace is deleted. Other people can read it where it goes, so it keeps
    /// no text that came from the workload.
    pub fn outliving(mut self, namespace: &str, now: Time) -> Self {
        if self.ended_at.is_none() {
            (self.ended_at, self.ended_by) = (Some(now), Some(Reason::TargetNotFound));
        }
        self.timeline.iter_mut().for_each(|moment| moment.message.clear());
        self.cannot_start.iter_mut().for_each(|pod| pod.message.clear());
        Self {
            namespace: Some(namespace.into()),
            crash: self.crash.map(|crash| LastCrash { log_tail: None, cause: None, ..crash }),
            diagnosis: self
                .diagnosis
                .map(|diagnosis| Diagnosis { cause: diagnosis.cause, ..Diagnosis::default() }),
            ..self
        }
    }

    /// The totals, if nothing changes before then.
    pub fn seconds_until(&self, time: Time) -> Seconds {
        let mut seconds = self.seconds;
        let Some(last) = self.timeline.last() else { return seconds };
        let last_stop = self.timeline.iter().rfind(|moment| moment.state == State::Open);
        let total = match (last.state, last.reason) {
            (State::Closed, Reason::WouldTrip) => &mut seconds.would_be_down,
            (State::Closed, _) => return seconds,
            _ if last_stop.is_some_and(|stop| stop.reason == Reason::Contained) => &mut seconds.contained,
            (State::HalfOpen, _) => return seconds,
            _ => &mut seconds.down,
        };
        *total = total.saturating_add_unsigned(time.since(last.time).as_secs());
        seconds
    }
}
