//! What a file shows of an object, and the object's value does not.

use super::FieldPath;

#[derive(Clone, Debug, Default)]
pub struct Writing {
    pub repeated_keys: Vec<RepeatedKey>,
    /// Set if a kustomization lists the file, and the file was read as it stands.
    pub kustomize_role: Option<KustomizeRole>,
    /// Helm or Kustomize wrote the text.
    pub is_rendered: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RepeatedKey {
    pub path: FieldPath,
    /// The key belongs to the list or the Template around the object, and its path starts there.
    pub is_outside: bool,
    /// Of the earlier of the two, unless the text was rendered.
    pub lost_line: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum KustomizeRole {
    /// A whole object, to which the kustomization may add fields.
    Resource,
    Patch,
}
