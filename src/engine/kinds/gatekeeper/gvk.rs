//! From the lists of groups, versions and kinds that Gatekeeper's objects hold to kinds.

use crate::model::kinds::{EVERY_KIND, Kind, known};

/// The group that was meant, where an `apiVersion` or the core group's nickname stands in its
/// place.
pub fn meant_group(written: &str) -> Option<&str> {
    match written {
        "v1" | "core" => Some(""),
        _ => written.split_once('/').map(|(group, _)| group),
    }
}

/// Each kind in each group, without the pairs that Kubernetes is known not to have.
pub fn kinds_in(groups: &[String], names: &[String]) -> Result<Vec<Kind>, String> {
    let mut kinds = Vec::new();
    for name in listed(names) {
        for group in listed(groups) {
            if group.and_then(meant_group).is_some() {
                continue;
            }
            let kind = Kind::new(name.unwrap_or(EVERY_KIND), group);
            Kind::checked(&kind.to_string())?;
            if !is_in_wrong_group(&kind) {
                kinds.push(kind);
            }
        }
    }
    Ok(kinds)
}

/// The kinds, and each of them in each version. The core group has only one.
pub fn with_versions(mut kinds: Vec<Kind>, versions: &[String]) -> Vec<Kind> {
    let mut versioned = Vec::new();
    for kind in &kinds {
        let has_versions = kind.group.as_ref().is_some_and(|group| !group.is_empty());
        if has_versions && kind.name != EVERY_KIND {
            let versions = listed(versions).into_iter().flatten();
            let named = versions.filter(|version| !version.is_empty());
            versioned.extend(named.map(|version| kind.in_version(version)));
        }
    }
    kinds.extend(versioned);
    kinds
}

/// An empty list, or one with `*`, stands for any, which is `None`.
fn listed(list: &[String]) -> Vec<Option<&str>> {
    if list.is_empty() || list.iter().any(|item| item == "*") {
        return vec![None];
    }
    list.iter().map(|item| Some(item.as_str())).collect()
}

fn is_in_wrong_group(kind: &Kind) -> bool {
    known().any(|own| own.name == kind.name)
        && known().any(|own| own.group == kind.group)
        && !known().any(|own| own == *kind)
}
