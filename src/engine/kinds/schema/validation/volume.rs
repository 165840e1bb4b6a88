//! A pod's volume.

use super::{metadata, storage, variables};
use crate::engine::kinds::schema::field::Field;
use crate::engine::kinds::schema::formats::{DNS_LABEL, RELATIVE_PATH};

const FIELDS_FOR_FILES: [&str; 5] = [
    "metadata.annotations",
    "metadata.labels",
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
];

pub fn volume(volume: Field) {
    volume.get("name").required().is(&DNS_LABEL);
    let Some((key, source)) = storage::source(volume) else {
        return;
    };
    match key {
        "configMap" => keys_of(source, "name"),
        "secret" => keys_of(source, "secretName"),
        "downwardAPI" => downward_files(source),
        "emptyDir" => drop(source.get("sizeLimit").not_negative()),
        "ephemeral" => {
            if let Some(template) = source.expect("volumeClaimTemplate") {
                metadata::labels_and_annotations(template.get("metadata"));
                storage::claim(template.get("spec"));
            }
        }
        "projected" => source.get("sources").items().for_each(projection),
        _ => {}
    }
    mode(source.get("defaultMode"));
}

fn projection(source: Field) {
    source.at_most_one_of(&["configMap", "downwardAPI", "secret", "serviceAccountToken"]);
    for key in ["configMap", "secret"] {
        if let Some(object) = source.find(key) {
            keys_of(object, "name");
        }
    }
    downward_files(source.get("downwardAPI"));
    if let Some(token) = source.find("serviceAccountToken") {
        token.get("path").required();
        token.get("expirationSeconds").within(600, 1 << 32);
    }
}

fn keys_of<'a>(source: Field<'a>, name_key: &'a str) {
    source.get(name_key).required();
    for item in source.get("items").items() {
        item.get("key").required();
        file(item);
    }
}

fn downward_files(source: Field) {
    for item in source.get("items").items() {
        file(item);
        item.exactly_one_of(&["fieldRef", "resourceFieldRef"]);
        variables::downward(item, &FIELDS_FOR_FILES);
        if let Some(reference) = item.find("resourceFieldRef") {
            reference.get("containerName").required();
        }
    }
}

fn file(item: Field) {
    item.get("path").required().is(&RELATIVE_PATH);
    mode(item.get("mode"));
}

fn mode(mode: Field) {
    if let Some(bits) = mode.int().filter(|bits| !(0..=0o777).contains(bits)) {
        let help = "Write it in octal with a leading zero, as 0644, or in decimal up to 511.";
        mode.invalid(format!("is {bits}, which is not a file mode"), help);
    }
}
