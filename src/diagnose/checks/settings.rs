//! A setting that is missing or invalid.

use crate::{
    api::{Diagnosis, MendedBy},
    diagnose::{
        Evidence, near_spelling,
        spec::{config_in_words, config_of},
    },
};

fn is_variable(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_uppercase())
        && name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
}

/// Frameworks read a key such as `billing.api-key` from the variable BILLING_API_KEY.
fn as_variable(evidence: &Evidence, subject: &str) -> Option<String> {
    let name = subject.to_uppercase().replace(['.', '-'], "_");
    let is_known =
        evidence.earlier_spec.iter().chain([&evidence.spec]).any(|spec| spec.variable(&name).is_some());
    (is_variable(subject) || is_known).then_some(name)
}

/// The ConfigMap or Secret that holds the variable or the file.
fn holder(evidence: &Evidence, subject: &str) -> Option<String> {
    let spec = &evidence.spec;
    if let Some(variable) = spec.variable(subject) {
        return config_of(&variable["valueFrom"]);
    }
    let key = subject.rsplit('/').next().unwrap_or(subject);
    let by_key = evidence.config_maps.iter().find(|map| map.keys.iter().any(|known| known == key));
    spec.mount_at(subject)
        .and_then(|mount| config_of(mount.volume))
        .or(by_key.map(|map| format!("configmap/{}", map.name)))
}

pub fn missing(evidence: &Evidence, diagnosis: &mut Diagnosis) {
    let Some(subject) = diagnosis.subject.clone() else {
        return diagnosis
            .say("It lacks a setting or a file that it needs.", "Its log says which. Provide it.");
    };
    if let Some(name) = as_variable(evidence, &subject) {
        return missing_variable(evidence, &name, diagnosis);
    }
    if !subject.contains('/') {
        return diagnosis.say(format!("It needs {subject}, which it does not find."), "Provide it.");
    }
    diagnosis.say(
        format!("It needs the file {subject}, which is not there."),
        "Mount that file, or correct its path.",
    );
    let Some(config) = evidence.spec.mount_at(&subject).and_then(|mount| config_of(mount.volume)) else {
        return;
    };
    let (source, key) = (config_in_words(&config), subject.rsplit('/').next().unwrap_or_default());
    diagnosis
        .confirm(&format!("That folder comes from {source}."), format!("Add the key {key} to {source}."));
    let map = evidence.config_maps.iter().find(|map| config == format!("configmap/{}", map.name));
    if let Some(near) = map.and_then(|map| near_spelling(key, map.keys.iter().map(String::as_str))) {
        diagnosis.confirm(&format!("It has the key {near}."), format!("Rename that key to {key}."));
    }
    diagnosis.config = Some(config);
    diagnosis.lies_outside();
}

fn missing_variable(evidence: &Evidence, name: &str, diagnosis: &mut Diagnosis) {
    let (spec, needs) = (&evidence.spec, format!("It needs the variable {name}"));
    diagnosis.say(format!("{needs}."), format!("Set {name}."));
    if !spec.is_known() {
        return;
    }
    if spec.variable(name).is_some() || holder(evidence, name).is_some() {
        diagnosis.say(format!("{needs}, which is set but may be empty."), format!("Give {name} a value."));
        diagnosis.config = holder(evidence, name);
        diagnosis.mended_by = diagnosis.config.as_ref().map(|_| MendedBy::Outside);
        return;
    }
    let was_set = evidence.earlier_spec.as_ref().is_some_and(|earlier| earlier.variable(name).is_some());
    let sources = spec.variable_sources();
    diagnosis.confirmed = true;
    diagnosis.mended_by = Some(MendedBy::Deploy);
    match (evidence.revision.filter(|_| was_set), sources.as_slice()) {
        (Some(revision), _) => {
            diagnosis.summary = format!("{needs}, which revision {revision} no longer sets.")
        }
        (None, []) => diagnosis.summary = format!("{needs}, which its template does not set."),
        (None, [first, ..]) => {
            let all = Vec::from_iter(sources.iter().map(|source| config_in_words(source))).join(" or ");
            diagnosis.say(format!("{needs}, which would come from {all}."), format!("Add {name} to {all}."));
            // The keys of a Secret are never read.
            let secret = sources.iter().find(|source| source.starts_with("secret/"));
            diagnosis.confirmed = secret.is_none();
            // A fix in a Secret may go unseen, so that is the one to point to.
            diagnosis.config = Some(secret.unwrap_or(first).clone());
            diagnosis.lies_outside();
        }
    }
    let keys = evidence.config_maps.iter().flat_map(|map| &map.keys).map(String::as_str);
    if let Some(near) = near_spelling(name, spec.variable_names().chain(keys)) {
        diagnosis.confirm(&format!("It sets {near}."), format!("Rename {near} to {name}."));
    }
}

pub fn invalid(evidence: &Evidence, diagnosis: &mut Diagnosis) {
    diagnosis.say(
        format!("Its configuration is invalid{}.", diagnosis.about(" at ")),
        "Correct it. Its log says what is wrong.",
    );
    let subject = diagnosis.subject.clone().unwrap_or_default();
    let line = diagnosis.line.clone().unwrap_or_default();
    if is_service_link(evidence, &subject, &line) {
        let name = if subject.is_empty() {
            "a variable that ends in _PORT".into()
        } else {
            subject.to_uppercase().replace(['.', '-'], "_")
        };
        diagnosis.say(
            format!("Kubernetes sets {name} to a tcp:// address, because a Service has that name, and the program expects a number."),
            "Set enableServiceLinks: false in the template, or set that variable yourself.",
        );
        diagnosis.confirmed = evidence.spec.is_known();
        return;
    }
    // The subject is often a key, and the line then names the file too.
    let paths = line
        .split(|c: char| c.is_whitespace() || "\"':,()[]".contains(c))
        .filter(|word| word.starts_with('/'));
    let Some(config) = [subject.as_str()].into_iter().chain(paths).find_map(|name| holder(evidence, name))
    else {
        return;
    };
    let source = config_in_words(&config);
    diagnosis.confirm(&format!("That comes from {source}."), format!("Correct {source}."));
    diagnosis.config = Some(config);
    diagnosis.lies_outside();
}

fn is_service_link(evidence: &Evidence, subject: &str, line: &str) -> bool {
    let is_of_port = subject.is_empty() || subject.to_uppercase().ends_with("PORT");
    let has_address =
        line.split("tcp://").nth(1).is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    is_of_port
        && has_address
        && evidence.spec.pod["enableServiceLinks"] != false
        && evidence.spec.variable(subject).is_none()
}
