//! Findings in the output of kustomizations. They point at the base, and the cause may be one overlay's patch.

use std::collections::BTreeMap;
use std::path::Path;

use super::findings;
use crate::engine::Outcome;
use crate::model::Finding;
use crate::model::text::some_of;

/// Reports once what several overlays inherit alike, and names the overlays in each finding.
pub(super) fn fold(mut overlays: Vec<(&Path, &mut [Outcome])>) {
    overlays.sort_by_key(|(overlay, _)| *overlay);
    let key = |it: &Finding| {
        (
            it.fingerprint.clone(),
            it.severity,
            it.location.clone(),
            it.path.clone(),
            it.message.clone(),
        )
    };
    let mut seen_in: BTreeMap<_, Vec<&Path>> = BTreeMap::new();
    for (overlay, outcomes) in &mut overlays {
        for outcome in outcomes.iter_mut() {
            // A finding that one overlay suppresses must not hide the same in another.
            outcome.findings.retain(|finding| {
                let seen = seen_in.entry(key(finding)).or_default();
                if seen.last() != Some(overlay) {
                    seen.push(*overlay);
                }
                seen[0] == *overlay
            });
        }
    }
    for (overlay, outcomes) in overlays {
        for finding in outcomes.iter_mut().flat_map(findings) {
            let own = [overlay];
            let seen = seen_in
                .get(&key(finding))
                .filter(|seen| seen[0] == overlay)
                .map_or(&own[..], |seen| seen);
            let names = some_of(
                seen.iter().map(|overlay| overlay.to_string_lossy()),
                seen.len(),
            );
            let rendered = format!("Seen in what Kustomize makes of {names}.");
            finding.help = Some(match finding.help.take() {
                Some(help) => format!("{}. {rendered}", help.trim_end_matches('.')),
                None => rendered,
            });
        }
    }
}
