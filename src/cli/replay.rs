//! `replay`: what a breaker would have done.

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::output::{self, Format};
use crate::{
    api::{BreakerSpec, Mode, Rules, TargetRef, Template},
    input,
    model::Pod,
    replay::{EventType, Replay},
};

#[derive(clap::Args)]
pub struct Args {
    /// The output of `kubectl get pods -w --output-watch-events -o json`; - is standard input
    file: PathBuf,
    /// Use the settings of this CrashLoopBreaker or ClusterCrashLoopPolicy for every workload
    #[arg(long, value_name = "FILE")]
    breaker: Option<PathBuf>,
    /// Show only this namespace
    #[arg(short, long)]
    namespace: Option<String>,
    /// How to print the result
    #[arg(short, long, value_enum, default_value_t)]
    output: Format,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    let spec = match &args.breaker {
        Some(path) => {
            read_spec(path).with_context(|| format!("cannot use {} as a breaker", path.display()))?
        }
        None => BreakerSpec::default(),
    };
    let mut replay = Replay::new(spec);
    play(&args.file, &mut replay).with_context(|| {
        format!(
            "cannot replay {} as `kubectl get pods -w --output-watch-events -o json`",
            args.file.display()
        )
    })?;
    let mut verdicts = replay.verdicts();
    verdicts.retain(|verdict| args.namespace.as_ref().is_none_or(|only| *only == verdict.namespace));
    match args.output {
        Format::Json => output::json(&verdicts),
        Format::Table if verdicts.is_empty() => {
            output::print("The recording holds no pod of a kind that a breaker guards.")
        }
        Format::Table => output::table(
            ["NAMESPACE", "NAME", "KIND", "STATE", "REASON", "BURSTS", "TRIPPED AT"],
            verdicts.into_iter().map(|verdict| {
                [
                    verdict.namespace,
                    verdict.name,
                    verdict.kind.to_string(),
                    verdict.state.to_string(),
                    verdict.reason.to_string(),
                    verdict.burst_count,
                    verdict.tripped_at.map_or("-".into(), |time| time.to_string()),
                ]
            }),
        ),
    }
}

#[derive(Deserialize)]
#[serde(expecting = "a watch event")]
struct WatchEvent {
    #[serde(rename = "type")]
    kind: Option<String>,
    object: Option<Box<serde_json::value::RawValue>>,
}

fn play(path: &Path, replay: &mut Replay) -> anyhow::Result<()> {
    let mut played = 0;
    for event in serde_json::Deserializer::from_reader(input::open(path)?).into_iter() {
        let number = played + 1;
        let (kind, object) = match event {
            Ok(WatchEvent { kind: Some(kind), object: Some(object) }) => (kind, object),
            Ok(_) => bail!("it is not a pod watch: document {number} has no `type` and `object`"),
            Err(error) if error.is_eof() && played > 0 => {
                eprintln!(
                    "warning: the recording is cut off in event {number}; replayed the {played} before it"
                );
                break;
            }
            Err(error) if error.is_io() => return Err(error.into()),
            Err(error) => bail!("it is not a pod watch in JSON: {error}"),
        };
        played = number;
        let event = match kind.as_str() {
            "ADDED" => EventType::Added,
            "MODIFIED" => EventType::Modified,
            "DELETED" => EventType::Deleted,
            "BOOKMARK" | "ERROR" => continue,
            _ => bail!("it is not a pod watch: event {number} has the type {kind:?}"),
        };
        let pod: Pod = serde_json::from_str(object.get())
            .with_context(|| format!("it is not a pod watch: event {number} holds no pod"))?;
        ensure!(pod.kind == "Pod", "it is not a pod watch: event {number} holds a {:?}", pod.kind);
        replay.play(event, pod);
    }
    ensure!(played > 0, "it holds no events");
    Ok(())
}

fn read_spec(path: &Path) -> anyhow::Result<BreakerSpec> {
    let mut found = Vec::new();
    input::documents(input::open(path)?, |document: Value| {
        let documents = document["items"].as_array().map_or(std::slice::from_ref(&document), Vec::as_slice);
        found.extend(documents.iter().filter_map(|document| match document["kind"].as_str()? {
            "CrashLoopBreaker" => Some(document["spec"].clone()),
            "ClusterCrashLoopPolicy" => Some(document["spec"]["template"].clone()),
            _ => None,
        }));
        Ok(())
    })?;
    let [Value::Object(spec)] = found.as_mut_slice() else {
        bail!(
            "it must hold one CrashLoopBreaker or ClusterCrashLoopPolicy with a spec, and holds {}",
            found.len()
        );
    };
    spec.remove("targetRef");
    let mode = spec.remove("mode").filter(|mode| !mode.is_null());
    let mode = mode.map_or(Ok(Mode::Enforce), Mode::deserialize).context("mode")?;
    let mut spec = Value::Object(std::mem::take(spec));
    drop_nulls(&mut spec);
    let mut unknown = None;
    let mut note_unknown = |field: serde_ignored::Path| unknown = Some(field.to_string());
    let rules: Rules =
        serde_path_to_error::deserialize(serde_ignored::Deserializer::new(spec, &mut note_unknown))?;
    unknown.map_or(Ok(()), |field| Err(anyhow!("{field} is not a field of the spec")))?;
    rules.trip.validate()?;
    Ok(Template { mode, rules }.for_target(TargetRef::default()))
}

/// The API server reads a key with no value as one that is not there.
fn drop_nulls(value: &mut Value) {
    if let Value::Object(fields) = value {
        fields.retain(|_, field| !field.is_null());
        fields.values_mut().for_each(drop_nulls);
    }
}
