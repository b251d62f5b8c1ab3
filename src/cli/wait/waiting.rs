//! The loop of a wait: look at what the watches show, examine what is not well, and stop at a verdict.

use std::{collections::BTreeSet, time::Duration};

use anyhow::{bail, ensure};
use futures::{StreamExt, stream::FuturesUnordered};
use tokio::time::{Instant, MissedTickBehavior, interval, timeout};

use super::{
    display::Display,
    feed::{Feed, Sight, is_served},
    summary::MOST_EXPLAINED,
};
use crate::{
    api::Time,
    cluster::{Cluster, urls::BREAKERS},
    evidence::Diagnoser,
    wait::{Answer, Name, Now, Outcome, Topic, Wait},
};

const LOOK_EVERY: Duration = Duration::from_millis(200);
const INQUIRIES_AT_ONCE: usize = 4;
/// A verdict is not held up for longer by the diagnosis that goes with it.
pub const LAST_READS: Duration = Duration::from_secs(10);
/// The pause before a pass that a fresh read did not confirm is tried again.
const AFTER_DOUBT: Duration = Duration::from_secs(2);

/// It goes on evenly, whatever happens to the system's clock.
#[derive(Clone, Copy)]
pub struct Clock {
    began: Instant,
    began_at: Time,
}

impl Clock {
    pub fn start() -> Self {
        Self { began: Instant::now(), began_at: Time::now() }
    }

    pub fn now(self) -> Now {
        let elapsed = self.began.elapsed();
        Now { time: self.began_at + elapsed, elapsed }
    }
}

pub struct Waiting<'a> {
    pub cluster: &'a Cluster,
    pub feed: &'a Feed<'a>,
    pub diagnoser: &'a Diagnoser<'a>,
    pub clock: Clock,
    pub wait: Wait,
    /// Why the cluster cannot be seen just now.
    pub blindness: Option<String>,
}

impl Waiting<'_> {
    /// Returns when all have passed, or one has failed. The feed must be followed meanwhile.
    pub async fn until_verdict(&mut self, display: &mut Display) -> anyhow::Result<()> {
        let mut ticks = interval(LOOK_EVERY);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let (mut examinations, mut busy) = (FuturesUnordered::new(), BTreeSet::<Name>::new());
        loop {
            tokio::select! {
                _ = ticks.tick() => {}
                Some(answer) = examinations.next() => {
                    let answer: Answer = answer;
                    busy.remove(&answer.name);
                    self.wait.learn(answer);
                }
            }
            if !self.can_see(display)? {
                continue;
            }
            let now = self.clock.now();
            self.wait.look(&self.feed.store(), now);
            let is_over = self.wait.has_failed() || (self.wait.has_passed() && self.confirm_pass().await?);
            display.show(&self.wait.gates, now.elapsed);
            if is_over {
                return Ok(());
            }
            while busy.len() < INQUIRIES_AT_ONCE
                && let Some(inquiry) =
                    self.wait.next_inquiry(&self.feed.store(), |it| busy.contains(it), now.time)
            {
                busy.insert(inquiry.name.clone());
                examinations.push(inquiry.examine(self.diagnoser));
            }
        }
    }

    fn can_see(&mut self, display: &mut Display) -> anyhow::Result<bool> {
        let elapsed = self.clock.now().elapsed;
        match self.feed.sight()? {
            Sight::Clear => {
                display.note_blindness(None, elapsed);
                self.blindness = None;
            }
            Sight::Connecting => {}
            Sight::Lost(why) => {
                display.note_blindness(Some(&why), elapsed);
                self.wait.lose_sight();
                self.blindness = Some(why);
            }
        }
        Ok(self.blindness.is_none())
    }

    /// A pass rests on a fresh read, and never on the silence of a watch.
    async fn confirm_pass(&mut self) -> anyhow::Result<bool> {
        self.blindness = Some("the API server has not confirmed the result".into());
        match self.feed.snapshot().await {
            Ok(store) => self.wait.look(&store, self.clock.now()),
            Err(_) => self.wait.lose_sight(),
        }
        if self.wait.has_passed() {
            self.ensure_no_breaker_is_hidden().await?;
        } else if !self.wait.has_failed() {
            tokio::time::sleep(AFTER_DOUBT).await;
            self.feed.start_again();
            return Ok(false);
        }
        self.blindness = None;
        Ok(true)
    }

    /// Nothing on a workload shows who has scaled it to zero.
    async fn ensure_no_breaker_is_hidden(&self) -> anyhow::Result<()> {
        let at_zero = self.wait.gates.iter().filter(|gate| gate.status.outcome == Outcome::ScaledToZero);
        let mut unsure = at_zero.filter(|gate| gate.name.kind.may_be_stopped());
        let Some(gate) = unsure.find(|gate| self.feed.is_refused(&gate.name.namespace, Topic::Breakers))
        else {
            return Ok(());
        };
        ensure!(
            !is_served(self.cluster, BREAKERS).await?,
            "{} has zero replicas, and a breaker may have stopped it. The right to list and watch {} is needed to tell",
            gate.name,
            BREAKERS.plural
        );
        Ok(())
    }

    pub fn time_out(&mut self) -> anyhow::Result<()> {
        if let Some(why) = &self.blindness {
            bail!("the time is up, and the result is not known: {why}");
        }
        self.wait.time_out();
        Ok(())
    }

    pub async fn examine_the_rest(&mut self) {
        let mut inquiries = self.wait.last_inquiries(&self.feed.store(), self.clock.now().time);
        inquiries.truncate(MOST_EXPLAINED * 2);
        let examinations = inquiries.into_iter().map(|inquiry| inquiry.examine(self.diagnoser));
        let examinations = futures::stream::iter(examinations).buffer_unordered(INQUIRIES_AT_ONCE);
        let learn = examinations.for_each(|answer| {
            self.wait.learn(answer);
            std::future::ready(())
        });
        timeout(LAST_READS, learn).await.ok();
    }
}
