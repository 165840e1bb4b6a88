//! Findings in the output of kustomizations. They point at the base, though the cause may be one
//! overlay's patch.

use std::collections::BTreeMap;
use std::path::Path;

use crate::engine::Outcome;
use crate::model::text::some_of;
use crate::model::{FieldPath, Finding, Location, Severity};

/// Equal for a finding that two overlays inherit alike.
type Likeness = (String, Severity, Option<Location>, FieldPath, String);

/// Reports once what several overlays inherit alike, and names the overlays in each finding.
pub(super) fn fold(mut overlays: Vec<(&Path, &mut [Outcome])>) {
    overlays.sort_by_key(|(overlay, _)| *overlay);
    let mut seen_in: BTreeMap<Likeness, Vec<&Path>> = BTreeMap::new();
    for (overlay, outcomes) in &mut overlays {
        // A finding that one overlay suppresses must not hide the same in another.
        for outcome in outcomes.iter_mut() {
            outcome.findings.retain(|finding| {
                let seen = seen_in.entry(likeness(finding)).or_default();
                if seen.last() != Some(overlay) {
                    seen.push(*overlay);
                }
                seen[0] == *overlay
            });
        }
    }
    for (overlay, outcomes) in overlays {
        for finding in outcomes.iter_mut().flat_map(Outcome::all_findings_mut) {
            match seen_in.get(&likeness(finding)) {
                Some(seen) if seen[0] == overlay => name_overlays(finding, seen),
                _ => name_overlays(finding, &[overlay]),
            }
        }
    }
}

fn likeness(finding: &Finding) -> Likeness {
    (
        finding.fingerprint.clone(),
        finding.severity,
        finding.location.clone(),
        finding.path.clone(),
        finding.message.clone(),
    )
}

fn name_overlays(finding: &mut Finding, overlays: &[&Path]) {
    let names = overlays.iter().map(|overlay| overlay.to_string_lossy());
    let seen_in = format!(
        "Seen in what Kustomize makes of {}.",
        some_of(names, overlays.len())
    );
    finding.help = Some(match finding.help.take() {
        Some(help) => format!("{}. {seen_in}", help.trim_end_matches('.')),
        None => seen_in,
    });
}
