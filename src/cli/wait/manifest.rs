//! The workloads in the manifests that `kubectl apply -f` takes.

use std::{
    io::{IsTerminal, Read},
    path::{Path, PathBuf},
};

use anyhow::{Context, anyhow, bail, ensure};
use serde_json::Value;
use serde_saphyr::{DuplicateKeyPolicy, NonFiniteFloatPolicy, Options};
use walkdir::WalkDir;

use crate::{
    cli::output,
    input,
    json::items,
    wait::{Images, Kind, Name, images},
};

const LARGEST_MIB: u64 = 64;
/// Of the files in a folder, kubectl reads only these.
const EXTENSIONS: [&str; 3] = ["json", "yaml", "yml"];
/// Their tools may delete such a Job when it has run, or never run it.
const HOOKS: [&str; 2] = ["helm.sh/hook", "argocd.argoproj.io/hook"];

#[derive(Debug, PartialEq)]
pub struct Entry {
    /// Its namespace is empty if the manifest gives none.
    pub name: Name,
    pub images: Images,
    pub is_hook: bool,
}

/// It fails if they hold nothing to wait for.
pub fn read(paths: &[PathBuf], is_recursive: bool) -> anyhow::Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for path in paths {
        let files = files(path, is_recursive).with_context(|| format!("cannot read {}", path.display()))?;
        for file in files {
            let title =
                if file == Path::new("-") { "standard input".into() } else { file.display().to_string() };
            entries.extend(read_file(&file).with_context(|| format!("cannot read {title} as a manifest"))?);
        }
    }
    ensure!(
        paths.is_empty() || !entries.is_empty(),
        "the manifests hold no Deployment, StatefulSet, DaemonSet, Job or Rollout, so there is nothing to wait for"
    );
    Ok(entries)
}

fn files(path: &Path, is_recursive: bool) -> anyhow::Result<Vec<PathBuf>> {
    let text = path.to_string_lossy();
    ensure!(!text.contains("://"), "it is a URL. Download it first, or pipe it in with -f -");
    if text == "-" {
        ensure!(!std::io::stdin().is_terminal(), "pipe a manifest in, or name a file");
        return Ok(vec![path.into()]);
    }
    // No shell expands a pattern on Windows, or one in quotes.
    let roots =
        if path.exists() { vec![path.into()] } else { glob::glob(&text)?.collect::<Result<Vec<_>, _>>()? };
    ensure!(!roots.is_empty(), "there is no such file or folder");
    let mut files = Vec::new();
    for root in roots {
        if !root.is_dir() {
            files.push(root);
            continue;
        }
        for entry in
            WalkDir::new(root).max_depth(if is_recursive { usize::MAX } else { 1 }).sort_by_file_name()
        {
            let file = entry?.into_path();
            let has_extension =
                file.extension().is_some_and(|own| EXTENSIONS.iter().any(|known| own == *known));
            files.extend((has_extension && !file.is_dir()).then_some(file));
        }
    }
    ensure!(
        !files.is_empty(),
        "the folder has no .json, .yaml or .yml file. -R also reads the folders in it"
    );
    Ok(files)
}

fn read_file(file: &Path) -> anyhow::Result<Vec<Entry>> {
    let (mut bytes, most_bytes) = (Vec::new(), LARGEST_MIB << 20);
    input::open(file)?.take(most_bytes + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= most_bytes, "it is larger than the limit of {LARGEST_MIB} MiB");
    let text = String::from_utf8_lossy(&bytes);
    parse(&text).map_err(|error| match text.lines().position(|line| line.contains('\u{a0}')) {
        Some(index) => anyhow!("{error:#}. Line {} has a no-break space, which may be the cause", index + 1),
        None => error,
    })
}

fn parse(text: &str) -> anyhow::Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for (index, document) in documents(text)?.iter().enumerate() {
        add(document, &mut entries).with_context(|| format!("in document {}", index + 1))?;
    }
    Ok(entries)
}

/// JSON is YAML too, except where several objects follow each other.
fn documents(text: &str) -> anyhow::Result<Vec<Value>> {
    if let Ok(objects) = serde_json::Deserializer::from_str(text).into_iter().collect() {
        return Ok(objects);
    }
    let mut options = Options::default();
    // A snippet could quote a Secret.
    options.with_snippet = false;
    options.emit_comments = false;
    options.duplicate_keys = DuplicateKeyPolicy::LastWins;
    options.non_finite_float_policy = NonFiniteFloatPolicy::AsString;
    options.strict_booleans = true;
    if let Some(budget) = &mut options.budget {
        (budget.max_events, budget.max_nodes, budget.max_documents) = (usize::MAX, usize::MAX, usize::MAX);
    }
    serde_saphyr::from_multiple_with_options(text, options).map_err(|error| anyhow!("{error}"))
}

/// Whatever cannot be told from a workload is an error, since skipping a workload would let it pass.
fn add(object: &Value, entries: &mut Vec<Entry>) -> anyhow::Result<()> {
    let text = |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(String::from);
    // Helm prints this ahead of a chart that it has pulled from a registry.
    let is_of_helm = object.get("Pulled").is_some() && object.get("kind").is_none();
    if object.is_null() || is_of_helm {
        return Ok(());
    }
    let (Some(kind), Some(version)) = (text(&object["kind"]), text(&object["apiVersion"])) else {
        bail!("an object lacks its kind or its apiVersion");
    };
    ensure!(kind.chars().all(|c| c.is_ascii_alphanumeric() || c == '-'), "{kind:?} is not a kind");
    ensure!(version.is_ascii(), "{version:?} is not an apiVersion");
    ensure!(
        kind != "Kustomization" || version.contains("fluxcd"),
        "it is a kustomization. Pipe `kubectl kustomize` into -f -"
    );
    if let Some(kind_of_items) = kind.strip_suffix("List").filter(|_| object["items"].is_array()) {
        // The API server leaves the kind out of the items of a typed list.
        return items(&object["items"]).try_for_each(|item| match item.as_object() {
            Some(fields) if !fields.contains_key("kind") => {
                let mut item = item.clone();
                (item["kind"], item["apiVersion"]) = (kind_of_items.into(), version.as_str().into());
                add(&item, entries)
            }
            _ => add(item, entries),
        });
    }
    let (metadata, group) = (&object["metadata"], version.split('/').next().unwrap_or_default());
    let is_hook = HOOKS.iter().any(|hook| metadata["annotations"].get(hook).is_some());
    let is_meant = |known: &Kind| known.to_string() == kind && known.group() == group;
    let Some(kind) = Kind::ALL.into_iter().find(is_meant) else {
        let runs_pods = kind == "Pod" || !images(&object["spec"]["template"]).is_empty();
        if runs_pods && !is_hook {
            let name = text(&metadata["name"]).unwrap_or_default();
            output::warn(&format!(
                "{kind} {name} is not waited for, because its kind in {version} is not supported"
            ));
        }
        return Ok(());
    };
    let Some(name) = text(&metadata["name"]) else {
        ensure!(is_hook, "a {kind} has no name. Pass the name that it was given, such as job/migrate-x7k2p");
        return Ok(());
    };
    let name = Name { namespace: text(&metadata["namespace"]).unwrap_or_default(), name, kind };
    entries.push(Entry { name, images: images(&object["spec"]["template"]), is_hook });
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const API: &str = "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: api\nspec:\n  template:\n    spec:\n      containers:\n      - name: app\n        image: shop/api:2\n";
    const JSON: &str = r#"{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "api"},
	"spec": {"template": {"spec": {"containers": [{"name": "app", "image": "shop/api:2"}]}}}}"#;

    fn read_bytes(bytes: impl AsRef<[u8]>) -> Result<Vec<Entry>, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        read(&[file.path().into()], false).map_err(|error| format!("{error:#}"))
    }

    #[test]
    fn a_manifest_as_people_save_it_gives_the_same_workload() {
        let clean = read_bytes(API).unwrap();
        assert_eq!(
            (clean[0].name.to_string().as_str(), clean[0].images["app"].as_str()),
            ("deployment/api", "shop/api:2")
        );
        let utf16 = [0xfeff].into_iter().chain(API.encode_utf16()).flat_map(u16::to_le_bytes).collect();
        let odd_values = "apiVersion: v1\nkind: ConfigMap\ndata: {8080: a, on: .inf, mode: 0644, b: !!binary aGk=, big: 123456789012345678901234567890}";
        let other_project = API.replace("apps/v1", "apps.kruise.io/v1beta1").replace("api\n", "other\n");
        let texts = [
            format!("\u{feff}{}", API.replace('\n', "\r\n")),
            format!(
                "Pulled: example.com/shop:1\nDigest: sha256:0\n---\n# Source: empty.yaml\n---\n{API}---\n"
            ),
            format!("{odd_values}\n---\n{API}...\n---\n{other_project}"),
            API.replace(
                "  name: api\n",
                "  name: old\n  name: api\n  labels: &own {a: b}\n  annotations: {<<: *own}\n",
            ),
            API.replace('\n', "  \n").trim_end().into(),
            JSON.into(),
            format!(r#"{{"apiVersion": "v1", "kind": "Service"}} {JSON}"#),
            format!("{JSON}\n---\nkind: Service\napiVersion: v1"),
            format!(r#"{{"apiVersion": "v1", "kind": "List", "items": [{JSON}]}}"#),
            format!(
                r#"{{"apiVersion": "apps/v1", "kind": "DeploymentList", "items": [{}]}}"#,
                JSON.replace(r#""kind": "Deployment","#, "")
            ),
        ];
        let latin1 = [b"# caf\xe9\n", API.as_bytes()].concat();
        for bytes in texts.map(String::into_bytes).into_iter().chain([utf16, latin1]) {
            assert_eq!(read_bytes(&bytes).as_ref(), Ok(&clean), "{}", String::from_utf8_lossy(&bytes));
        }
    }

    #[test]
    fn what_could_hide_a_workload_is_refused_with_its_cause() {
        for (second, words) in [
            (API.replace("kind: Deployment\n", ""), "in document 2: an object lacks its kind"),
            (API.replace("  name: api", "\u{a0}\u{a0}name: api"), "Line 15 has a no-break space"),
            (API.replace("Deployment", "Deployment\u{a0}"), "Line 13 has a no-break space"),
            (API.replace("name: api", "generateName: api-"), "a Deployment has no name"),
            ("kind: Secret\ndata:\n  a: [hunter2\n b: c".into(), "line 1"),
            ("Error: template: shop/a.yaml failed".into(), "line 12"),
            ("apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization".into(), "kubectl kustomize"),
        ] {
            let error = read_bytes(format!("{API}---\n{second}")).unwrap_err();
            assert!(error.contains(words) && !error.contains("hunter2"), "{error}");
        }
        for empty in ["", "# nothing\n", "apiVersion: batch/v1\nkind: CronJob"] {
            assert!(read_bytes(empty).unwrap_err().contains("nothing to wait for"));
        }
    }

    #[test]
    fn a_folder_is_read_as_kubectl_reads_it() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("below")).unwrap();
        for (file, text) in [("a.yml", API), ("b.json", JSON), ("README.md", "# a: ["), ("below/c.yaml", API)]
        {
            std::fs::write(folder.path().join(file), text).unwrap();
        }
        let count = |path: &str, is_recursive| {
            read(&[folder.path().join(path)], is_recursive).map(|it| it.len()).ok()
        };
        assert_eq!(
            [count("", false), count("", true), count("*.yml", false), count("d.yaml", false)],
            [Some(2), Some(3), Some(1), None]
        );
    }
}
