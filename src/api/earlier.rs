//! The fields that earlier releases kept in place of `status.resize`, `status.podRemoval` and the owner's signals.
//!
//! They are read where the newer record is absent, and are kept up to date for whoever else reads them.

use super::{BreakerStatus, CONFIG_SOURCE, PodRemoval, RAISE_SOURCE, Resize, Signal, State, is_raise};

impl BreakerStatus {
    pub fn upgraded(mut self) -> Self {
        self.resize = self.resize.or_else(|| self.resize_of_earlier_fields());
        if let Some(containment) = self.containment.as_ref().filter(|_| self.pod_removal.is_none()) {
            self.pod_removal =
                Some(PodRemoval { is_complete: containment.is_complete, ..PodRemoval::default() });
        }
        let Some(probe) = &mut self.probe else { return self };
        for (source, time) in [(CONFIG_SOURCE, probe.config_probed_at), (RAISE_SOURCE, probe.raise_probed_at)]
        {
            if let Some(probed_at) = time.filter(|_| {
                probe.signals.iter().all(|signal| signal.source.split(':').next() != Some(source))
            }) {
                probe.signals.push(Signal { source: source.into(), probes: 1, probed_at });
            }
        }
        self
    }

    fn resize_of_earlier_fields(&self) -> Option<Resize> {
        let generation = self.scale_down.as_ref().map_or(0, |down| down.generation);
        let is_launched = self.probe.as_ref().is_some_and(|probe| probe.launched);
        let (from, to, is_done) = match (self.state, self.raise()) {
            (state, Some(raise)) => (raise.replicas, raise.replicas, state == State::Open || is_launched),
            (State::Open, None) => {
                let pending_from = self.scale_down.as_ref()?.pending_from;
                (pending_from.unwrap_or(0), 0, pending_from.is_none())
            }
            (state, None) => {
                let probe = self.probe.as_ref()?;
                let to = probe.replicas?;
                let from = if probe.adopted { to } else { probe.grown_from.unwrap_or(0) };
                (from, to, state == State::HalfOpen && is_launched)
            }
        };
        Some(Resize { from, to, generation, is_done, unsure_until: None })
    }

    pub fn fill_earlier_fields(&mut self) {
        if let Some((containment, removal)) = self.containment.as_mut().zip(self.pod_removal.as_ref()) {
            (containment.is_complete, containment.removals) = (removal.is_complete, removal.rounds);
        }
        let pending_from = self.pending_scale_down();
        if let Some((down, resize)) = self.scale_down.as_mut().zip(self.resize) {
            down.pending_from = pending_from;
            if resize.to == 0 {
                down.generation = resize.generation;
            }
        }
        let Some(probe) = &mut self.probe else { return };
        probe.config_probed_at = probe.signal(CONFIG_SOURCE).map(|signal| signal.probed_at);
        probe.raise_probed_at = probe
            .signals
            .iter()
            .filter(|signal| is_raise(&signal.source))
            .map(|signal| signal.probed_at)
            .max();
        if let Some(Resize { from, to, is_done, .. }) = self.resize.filter(|_| self.state == State::HalfOpen)
        {
            probe.launched = is_done;
            probe.adopted = from == to && probe.replicas == Some(to);
            probe.grown_from = (from > 0 && from < to).then_some(from);
        }
    }
}
