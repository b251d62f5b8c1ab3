//! The names of the pods of each owner of another kind, so that a pass need not list their namespace.

use std::{
    collections::BTreeSet,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
};

use super::store::{Store, Stored};
use crate::{
    kinds::sample::{PodOutline, Sample},
    model::{Key, Pod},
};

#[derive(Default)]
pub struct OtherPods {
    /// By a hash of the owner's key, since there can be very many, and by name.
    pods: Store<(u64, Box<str>), PodOutline>,
    /// The ReplicaSets that have no owner, although a Deployment has the name that their pods point to.
    pub orphans: BTreeSet<Key>,
}

impl Stored for PodOutline {}

fn place(owner: &Key, pod_name: &str) -> (u64, Box<str>) {
    (BuildHasherDefault::<DefaultHasher>::default().hash_one(owner), pod_name.into())
}

impl OtherPods {
    pub fn note(&mut self, owner: &Key, pod: &Pod) {
        self.pods.insert(place(owner, &pod.metadata.name), PodOutline::of(pod));
    }

    /// Returns whether it was known.
    pub fn forget(&mut self, owner: &Key, pod: &Pod) -> bool {
        let was_known = self.pods.remove(&place(owner, &pod.metadata.name));
        if was_known && self.of(owner).next().is_none() {
            self.orphans.remove(owner);
        }
        was_known
    }

    pub fn begin_list(&mut self) {
        self.pods.begin_list();
    }

    pub fn end_list(&mut self) {
        self.pods.end_list();
    }

    pub fn sample(&self, owner: &Key) -> Sample {
        Sample::of(self.of(owner).collect())
    }

    fn of(&self, owner: &Key) -> impl Iterator<Item = (&str, PodOutline)> {
        let first = place(owner, "");
        let own = self.pods.starting_at(first.clone()).take_while(move |((hash, _), _)| *hash == first.0);
        own.map(|((_, name), outline)| (&**name, *outline))
    }
}
