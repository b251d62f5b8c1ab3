//! Reading the output of `kubectl get pods -o json` or `-o yaml`, one pod at a time.

use std::{fmt, path::Path};

use anyhow::{bail, ensure};
use serde::{
    Deserialize, Deserializer,
    de::{SeqAccess, Visitor},
};

use super::input;
use crate::{
    model::{Pod, PodMeta, PodSpec, PodStatus, nullable},
    survey::Survey,
};

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a list of pods, or one pod")]
struct Document {
    kind: String,
    items: Option<Items>,
    #[serde(deserialize_with = "nullable")]
    metadata: PodMeta,
    spec: PodSpec,
    status: PodStatus,
    object: Option<serde::de::IgnoredAny>,
}

#[derive(Default)]
struct Items {
    survey: Survey,
    other_kind: Option<String>,
}

impl<'de> Deserialize<'de> for Items {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de> Visitor<'de> for Items {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of pods")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(item) = items.next_element::<Pod>()? {
            // The items of a PodList, as the API server sends it, have no kind.
            if matches!(item.kind.as_str(), "Pod" | "") {
                self.survey.add(item);
            } else {
                self.other_kind = Some(item.kind);
            }
        }
        Ok(self)
    }
}

pub fn survey(path: &Path) -> anyhow::Result<Survey> {
    let mut survey = Survey::default();
    let mut other_kind = None;
    let mut has_list = false;
    input::documents(path, |Document { kind, items, metadata, spec, status, object }| {
        match (kind.as_str(), items) {
            ("Pod", _) => survey.add(Pod { kind, metadata, spec, status, ..Pod::default() }),
            ("List" | "PodList", items) => {
                let items = items.unwrap_or_default();
                has_list = true;
                survey.merge(items.survey);
                other_kind = items.other_kind.or(other_kind.take());
            }
            ("", Some(_)) => bail!("its list has no `kind`, which kubectl prints last: the file is cut off"),
            ("", None) if object.is_some() => bail!("it is a pod watch: pass it to `replay`"),
            ("", None) => {}
            _ => other_kind = Some(kind),
        }
        Ok(())
    })?;
    if let Some(kind) = other_kind.filter(|_| survey.pods == 0) {
        bail!("it holds no pods, only other kinds such as {kind:?}");
    }
    ensure!(has_list || survey.pods > 0, "it holds no pods");
    Ok(survey)
}
