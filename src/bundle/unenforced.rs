//! Names the policies of other engines that stand among Moorline's, so that nobody believes them to
//! be enforced. Ordinary manifests and test fixtures are passed over in silence.

use super::file::File;
use crate::model::{Fields, Value};
use crate::policy::Document;
use crate::yaml;

const FIXTURE_FOLDERS: [&str; 4] = ["fixtures", "test", "testdata", "tests"];

/// The objects of one engine that are policies.
struct ForeignPolicies {
    /// Their API group, or the end of it.
    group: &'static str,
    is_policy: fn(kind: &str) -> bool,
    description: &'static str,
}

const FOREIGN: [ForeignPolicies; 4] = [
    ForeignPolicies {
        group: "kyverno.io",
        is_policy: |kind| kind.ends_with("Policy"),
        description: "Kyverno's policies",
    },
    ForeignPolicies {
        group: "admissionregistration.k8s.io",
        is_policy: |kind| kind.starts_with("MutatingAdmissionPolicy"),
        description: "the API server's mutating policies",
    },
    ForeignPolicies {
        group: "policies.kubewarden.io",
        is_policy: |kind| kind.contains("AdmissionPolicy"),
        description: "Kubewarden's policies",
    },
    ForeignPolicies {
        group: "policy.jspolicy.com",
        is_policy: |kind| matches!(kind, "JsPolicy" | "JsPolicyBundle"),
        description: "jsPolicy's policies",
    },
];

/// Whether the file's place says that it is the input of a test.
pub fn is_fixture(file: &File) -> bool {
    let mut folders = file.folders.iter();
    folders.any(|folder| FIXTURE_FOLDERS.contains(&folder.as_str()))
}

pub fn wasm_notice(file: &File) -> String {
    let name = &file.name;
    format!("{name} is not enforced: Moorline does not run WebAssembly")
}

/// One notice for each foreign policy in a JSON or YAML file.
pub fn notices(file: &File, text: &str) -> Vec<String> {
    if !FOREIGN.iter().any(|foreign| text.contains(foreign.group)) {
        return Vec::new();
    }
    let Ok(documents) = Document::all(&file.name, text) else {
        return notices_for_malformed(file, text);
    };
    let mut notices = Vec::new();
    for document in documents {
        if let Some(foreign) = foreign_policies_of(document.value()) {
            let object = format!("{} {}", document.kind(), document.name());
            notices.push(foreign.notice(file, document.line(), object.trim_end()));
        }
    }
    notices
}

/// A template is not YAML, but its `apiVersion` and `kind` lines still say what it makes.
fn notices_for_malformed(file: &File, text: &str) -> Vec<String> {
    for (range, _) in yaml::split(text) {
        let type_lines: Vec<&str> = text[range.clone()]
            .lines()
            .filter(|line| line.starts_with("apiVersion:") || line.starts_with("kind:"))
            .collect();
        if let Ok([object]) = yaml::read_all(&type_lines.join("\n")).as_deref()
            && let Some(foreign) = foreign_policies_of(object)
        {
            let line = yaml::line_at(text, range.start);
            return vec![foreign.notice(file, line, object.field("kind").str())];
        }
    }
    Vec::new()
}

/// Whether `moorline test` takes the file's objects as its input.
pub fn is_case_file(text: &str) -> bool {
    text.lines()
        .filter_map(|line| line.trim_start().strip_prefix('#'))
        .filter_map(|comment| comment.trim_start().split_once(':'))
        .any(|(word, rest)| matches!(word, "want" | "never") && ends_in_object(rest))
}

/// An expectation ends in `Kind/name`, and a remark such as `never: run as root` does not.
pub fn ends_in_object(text: &str) -> bool {
    let last = text.split_whitespace().last().unwrap_or_default();
    last.starts_with(char::is_uppercase) && last.contains('/')
}

fn foreign_policies_of(object: &Value) -> Option<&'static ForeignPolicies> {
    let group = object.field("apiVersion").str().split('/').next()?;
    let kind = object.field("kind").str();
    FOREIGN
        .iter()
        .find(|foreign| foreign.owns(group) && (foreign.is_policy)(kind))
}

impl ForeignPolicies {
    fn owns(&self, group: &str) -> bool {
        let subdomain = group.strip_suffix(self.group);
        subdomain.is_some_and(|start| start.is_empty() || start.ends_with('.'))
    }

    fn notice(&self, file: &File, line: usize, object: &str) -> String {
        format!(
            "{}:{line}: {object} is not enforced: Moorline does not run {}",
            file.name, self.description
        )
    }
}
