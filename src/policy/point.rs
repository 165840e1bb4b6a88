//! Where an object is judged.

/// Each command says which point it is. Nothing infers that from a file or a request being there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EnforcementPoint {
    /// Files, before they are applied.
    Check,
    /// Objects that a cluster has stored.
    Audit,
    /// Requests to the API server.
    Admission,
}

impl EnforcementPoint {
    pub const ALL: [Self; 3] = [Self::Check, Self::Audit, Self::Admission];
}
