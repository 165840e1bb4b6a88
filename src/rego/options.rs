//! What the caller gives to parsing and to linking.

use super::host::HostFunction;
use crate::model::Value;

/// The start of an embedded module's file name.
pub const BUILT_IN: &str = "built-in:";

/// The text of one Rego module.
#[derive(Clone, Debug)]
pub struct Source {
    pub file: String,
    pub text: String,
    /// Added to reported lines, for Rego that is embedded in YAML.
    pub lines_before: usize,
    /// The packages of sources that share a namespace, and their references to each other, move
    /// under `data.<namespace>`.
    pub namespace: Option<String>,
}

impl Source {
    /// A module that is embedded in the binary, by its path under `policies`.
    pub fn built_in(path: &str, text: &str) -> Self {
        Self {
            file: format!("{BUILT_IN}{path}"),
            text: text.to_owned(),
            lines_before: 0,
            namespace: None,
        }
    }
}

/// What modules are linked with to make a program.
pub struct Link {
    pub data: Value,
    pub host_functions: Vec<HostFunction>,
    /// The package path and name of each rule that can be evaluated.
    pub entries: Vec<Vec<String>>,
    pub coverage: bool,
    /// Checks `test_` rules that no entry reaches, and allows the builtins that are for tests only.
    pub tests: bool,
}

impl Link {
    pub(super) fn host_function(&self, name: &str) -> Option<&HostFunction> {
        self.host_functions.iter().find(|known| known.name == name)
    }
}
