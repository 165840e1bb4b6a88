//! What `--reports` adds to an installation, and definitions for a cluster that has none.
//!
//! The definitions are never part of an installation. Other tools use the same ones, and would lose
//! them and all their reports when Moorline is uninstalled.

use serde_json::{Value as Json, json};

use super::installation::Installation;
use crate::model::own::REPORT_NAME;
use crate::model::value::from_json;
use crate::report::policy_report::{ReportApi, ReportKind};
use crate::yaml::write::block;

const ROLE: &str = "moorline-reports";

impl Installation {
    /// It can neither read nor change another tool's reports. RBAC cannot narrow `create`.
    pub(super) fn report_rbac(&self) -> Vec<Json> {
        let Some(api) = self.reports else {
            return Vec::new();
        };
        let resources = api.kinds().map(|kind| kind.plural);
        let rules = json!([
            {"apiGroups": [api.group()], "resources": resources, "verbs": ["create"]},
            {
                "apiGroups": [api.group()],
                "resources": resources,
                "resourceNames": [REPORT_NAME],
                "verbs": ["delete", "list", "update"],
            },
        ]);
        self.bound_cluster_role(ROLE, rules)
    }
}

/// They carry none of an installation's labels, so nothing that prunes by those takes them.
pub fn report_definitions(api: ReportApi) -> String {
    let definitions = api.kinds().map(|kind| from_json(&definition(api, kind)));
    let documents = definitions.iter().map(|it| format!("---\n{}", block(it)));
    documents.collect()
}

/// It checks nothing and drops nothing, so it suits any other tool's reports too.
fn definition(api: ReportApi, kind: ReportKind) -> Json {
    let mut columns = Vec::from(["Fail", "Warn", "Error", "Skip"].map(count_column));
    columns.push(json!({"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"}));
    let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{}.{}", kind.plural, api.group())},
        "spec": {
            "group": api.group(),
            "scope": if kind.namespaced { "Namespaced" } else { "Cluster" },
            "names": {"kind": kind.kind, "plural": kind.plural, "shortNames": [kind.short_name]},
            "versions": [{
                "name": api.version(),
                "served": true,
                "storage": true,
                "schema": {"openAPIV3Schema": schema},
                "additionalPrinterColumns": columns,
            }],
        },
    })
}

fn count_column(name: &str) -> Json {
    let path = format!(".summary.{}", name.to_lowercase());
    json!({"name": name, "type": "integer", "jsonPath": path})
}
