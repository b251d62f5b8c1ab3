//! The modules' imports must follow the layers in docs/contributing.md.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use syn::visit::{self, Visit};

/// Such as `["decide", "rules"]`.
type Module = Vec<String>;
type Imports = BTreeMap<Module, BTreeSet<Module>>;

/// Every path that a file names outside its tests.
#[derive(Default)]
struct Paths {
    prefix: Vec<String>,
    found: Vec<Vec<String>>,
}

impl Visit<'_> for Paths {
    fn visit_item_mod(&mut self, _inline_tests: &syn::ItemMod) {}

    fn visit_use_path(&mut self, path: &syn::UsePath) {
        self.prefix.push(path.ident.to_string());
        self.found.push(self.prefix.clone());
        visit::visit_use_path(self, path);
        self.prefix.pop();
    }

    fn visit_use_name(&mut self, name: &syn::UseName) {
        self.found.push([self.prefix.clone(), vec![name.ident.to_string()]].concat());
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.found.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }
}

fn module_of(file: &Path) -> Module {
    let parts = file.with_extension("");
    parts.iter().skip(1).map(|part| part.display().to_string()).filter(|part| part != "mod").collect()
}

/// What each module takes from those beside it, together with all that is inside it.
fn imports() -> Imports {
    let files = walkdir::WalkDir::new("src").into_iter().map(|entry| entry.unwrap().into_path());
    let files: Vec<_> = files.filter(|file| file.extension().is_some_and(|it| it == "rs")).collect();
    let modules: BTreeSet<Module> = files.iter().map(|file| module_of(file)).collect();
    let mut imports = Imports::new();
    for file in files.iter().filter(|file| !module_of(file).contains(&"tests".into())) {
        let (own, mut paths) = (module_of(file), Paths::default());
        paths.visit_file(&syn::parse_file(&fs::read_to_string(file).unwrap()).unwrap());
        for path in paths.found {
            let ups = path.iter().take_while(|part| *part == "super").count();
            let target = match path[0].as_str() {
                "crate" => path[1..].to_vec(),
                "super" => [&own[..own.len() - ups], &path[ups..]].concat(),
                _ => continue,
            };
            let Some(fork) = own.iter().zip(&target).position(|(one, other)| one != other) else { continue };
            if modules.contains(&target[..=fork]) {
                imports.entry(own[..=fork].into()).or_default().insert(target[..=fork].into());
            }
        }
    }
    imports
}

fn reached_from(start: &Module, imports: &Imports) -> BTreeSet<Module> {
    let (mut reached, mut next) = (BTreeSet::new(), vec![start]);
    while let Some(module) = next.pop() {
        next.extend(
            imports.get(module).into_iter().flatten().filter(|other| reached.insert((*other).clone())),
        );
    }
    reached
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    let imports = imports();
    assert!(imports.len() > 100);
    let in_circles = imports.keys().filter(|module| reached_from(module, &imports).contains(*module));
    assert_eq!(Vec::from_iter(in_circles.map(|module| module.join("::"))), Vec::<String>::new());
}

#[test]
fn requests_know_no_rules_and_rules_make_no_requests() {
    let imports = imports();
    let reaches =
        |from: &str, to: &str| reached_from(&vec![from.into()], &imports).contains(&vec![to.into()]);
    assert!(reaches("operator", "decide"));
    for rules in ["detect", "decide", "diagnose", "history"] {
        assert!(!reaches("cluster", rules) && !reaches(rules, "cluster"), "{rules}");
    }
}
