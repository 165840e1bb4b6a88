//! An `apiVersion` and a `kind` for which there is no schema: a mistake, an API that may be newer
//! than the embedded ones, or a custom resource whose definition is not at hand.

use super::built_in::{self, BuiltInKind};
use super::fault::Cause;
use super::field::{Field, quote};
use super::spelling::slip_for;
use crate::model::kinds::group_of;

/// These are written with `apiVersion: v1` and read by a client: a kubeconfig, and the kinds that
/// `oc` moves into OpenShift's groups.
const READ_BY_CLIENTS: [&str; 12] = [
    "Build",
    "BuildConfig",
    "Config",
    "DeploymentConfig",
    "Group",
    "ImageStream",
    "ImageStreamTag",
    "OAuthClient",
    "Project",
    "Route",
    "SecurityContextConstraints",
    "Template",
];

/// Reports the type if it is wrong, and returns whether it did.
pub fn report(object: Field) -> bool {
    let api_version = object.get("apiVersion");
    let kind = object.get("kind");
    let group = group_of(object.value);
    let is_for_client = group.is_empty() && READ_BY_CLIENTS.contains(&kind.str());
    if is_for_client || api_version.is_placeholder() || kind.is_placeholder() {
        return false;
    }
    let current = built_in::kinds().filter(|known| known.lifetime.end().is_none());
    let namesakes = current.clone().filter(|known| known.name == kind.str());
    let in_group = current.filter(|known| known.group() == group);
    // A CustomResourceDefinition's group has a dot, so none can serve a group without one.
    let is_kubernetes_own = !group.contains('.') || in_group.clone().next().is_some();

    let mut homes = namesakes.filter(|known| is_kubernetes_own || is_slip(group, known));
    let stable = homes.clone().filter(|known| known.is_stable());
    if let Some(home) = stable.max_by_key(|known| (known.group() == group, known.api_version)) {
        let text = format!("is {}, which has no {}", api_version.quoted(), home.name);
        api_version.invalid(text, format!("Write {}.", home.api_version));
        return true;
    }
    if !is_kubernetes_own {
        return false;
    }
    let text = format!(
        "is {}, which {} lacks",
        kind.quoted(),
        quote(api_version.str())
    );
    let names = in_group.clone().map(|known| known.name);
    if homes.next().is_none()
        && let Some(meant) = slip_for(kind.str(), names)
    {
        let text = format!("{text}; did you mean `{meant}`?");
        kind.invalid(text, format!("Spell it {meant}."));
        return true;
    }
    // Tools keep their own settings in documents such as `skaffold/v4beta1`.
    if in_group.count() == 0 || !is_version(api_version.str()) {
        return false;
    }
    let newest = built_in::newest();
    let help = "Check both against `kubectl api-resources`.";
    kind.report(
        Cause::Uncertain,
        format!("{text} up to Kubernetes {newest}"),
        help,
    );
    true
}

/// The groups under `x-k8s.io` are those of other projects, however alike they look.
fn is_slip(group: &str, known: &BuiltInKind) -> bool {
    !group.ends_with(".x-k8s.io") && slip_for(group, [known.group()].into_iter()).is_some()
}

fn is_version(api_version: &str) -> bool {
    let version = api_version.rsplit('/').next().unwrap_or_default();
    let number = version.strip_prefix('v');
    number.is_some_and(|number| number.starts_with(|c: char| c.is_ascii_digit()))
}
