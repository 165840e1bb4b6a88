//! Reads sources on all cores, and hands each document to the caller.
//!
//! A file that the user named must hold manifests. One that was met in a folder is skipped if it
//! is plainly something else, but a broken manifest is an error wherever it is.

use std::sync::Arc;

use rayon::prelude::*;

use super::destination::with_default_namespace;
use super::document::{Document, Manifest};
use super::kept::KeptDocuments;
use super::locate::Lines;
use super::repeated::note_repeated_keys;
use super::secrets::redact_syntax_error;
use super::shape::is_meant_as_manifest;
use super::snapshot::Header;
use super::source::{Content, SkippedFile, Source};
use super::unpack::unpack;
use crate::model::{DeployerKind, FieldPath, Problem, Value, Writing};
use crate::yaml::{self, Syntax, SyntaxError};

const TEMPLATE_MARKERS: [&str; 4] = ["{{", "{%", "<%", "${"];
const NOT_A_MANIFEST: &str = "not a Kubernetes manifest";
const UNRENDERED_TEMPLATE: &str = "a template that is not YAML until it is rendered";

#[derive(Clone, Default)]
pub struct Reader {
    /// Given to namespaced objects that name none.
    pub namespace: Option<String>,
    /// Reads a snapshot that was met in a folder, as an inventory may and a check must not.
    pub(super) takes_snapshots: bool,
    /// Shared with its clones.
    pub(super) kept: Arc<KeptDocuments>,
    pub(super) keeps: bool,
}

/// What reading gave, in the order of the sources.
pub struct Read<T> {
    pub items: Vec<T>,
    /// How many sources held an object.
    pub files: usize,
    pub objects: usize,
    pub skipped: Vec<SkippedFile>,
    pub errors: Vec<Problem>,
    pub(super) snapshots: Vec<Header>,
}

impl<T> Default for Read<T> {
    fn default() -> Self {
        Self {
            items: vec![],
            files: 0,
            objects: 0,
            skipped: vec![],
            errors: vec![],
            snapshots: vec![],
        }
    }
}

impl<T> Read<T> {
    fn failed(problem: Problem) -> Self {
        Self {
            errors: vec![problem],
            ..Self::default()
        }
    }

    fn skipping(file: SkippedFile) -> Self {
        Self {
            skipped: vec![file],
            ..Self::default()
        }
    }

    fn merge(mut self, other: Self) -> Self {
        self.items.extend(other.items);
        self.files += other.files;
        self.objects += other.objects;
        self.skipped.extend(other.skipped);
        self.errors.extend(other.errors);
        self.snapshots.extend(other.snapshots);
        self
    }
}

impl Reader {
    pub fn new(namespace: Option<String>) -> Self {
        Self {
            namespace,
            ..Self::default()
        }
    }

    /// A reader whose documents this one need not parse again.
    pub fn keeping(&self) -> Self {
        Self {
            keeps: true,
            ..self.clone()
        }
    }

    /// Calls `visit`, from any thread, for each document that holds an object, and gathers what it
    /// returns.
    pub fn read<T: Send>(
        &self,
        sources: &[Source],
        visit: impl Fn(&Document) -> Vec<T> + Sync,
    ) -> Read<T> {
        sources
            .par_iter()
            .map(|source| {
                self.read_source(source, &visit)
                    .unwrap_or_else(Read::failed)
            })
            .reduce_with(Read::merge)
            .unwrap_or_default()
    }

    fn read_source<T: Send>(
        &self,
        source: &Source,
        visit: &(impl Fn(&Document) -> Vec<T> + Sync),
    ) -> Result<Read<T>, Problem> {
        let text = source.text()?;
        // A failed `helm template` leaves an empty pipe, which must not pass.
        if matches!(source.content, Content::Piped(_)) && text.trim().is_empty() {
            let message = "the input is empty; to check files instead, name them or their folder";
            return Err(Problem::in_file(source.path.display(), message));
        }
        let mut parts = yaml::split(&text);
        let snapshot = Header::take(&source.path, &text, &mut parts);
        if let Some(header) = &snapshot {
            if !source.named && !self.takes_snapshots {
                let reason = "a snapshot, for use with --inventory";
                return Ok(Read::skipping(SkippedFile::whole(&source.path, reason)));
            }
            header.check_version()?;
        }

        let lines = Lines::new(&text);
        let mut read = parts
            .into_par_iter()
            .map(|(range, syntax)| {
                self.read_document(Document::new(source, &lines, range), syntax, visit)
            })
            .reduce_with(Read::merge)
            .unwrap_or_default();
        read.files = usize::from(read.objects > 0);
        if read.objects == 0 && read.errors.is_empty() && snapshot.is_none() {
            // The file is listed once, and not once for each of its documents.
            let reason = read
                .skipped
                .first()
                .map_or("holds no objects".into(), |first| first.reason.clone());
            read.skipped = vec![SkippedFile::whole(&source.path, reason)];
        }
        read.snapshots.extend(snapshot);
        Ok(read)
    }

    fn read_document<T>(
        &self,
        mut document: Document,
        syntax: Syntax,
        visit: &impl Fn(&Document) -> Vec<T>,
    ) -> Read<T> {
        let parsed = if self.keeps {
            self.kept.parse_and_keep(&document, syntax)
        } else {
            self.kept.take_or_parse(&document, syntax)
        };
        let parsed = match parsed {
            Ok(parsed) => parsed,
            Err(error) => return skip_or_fail(&document, error),
        };
        let value = match parsed.value {
            Value::Null => return Read::default(),
            value if document.source.named || is_meant_as_manifest(&value) => value,
            _ => return skip(&document, document.range.start, NOT_A_MANIFEST),
        };
        document.value = value.clone();
        let unpacked = unpack(value);
        let mut read = Read {
            objects: unpacked.objects.len(),
            errors: document.problems(unpacked.faults),
            ..Read::default()
        };
        for (path, value) in unpacked.objects {
            let manifest = self.manifest(&document, path, value);
            document.objects.push(manifest);
        }
        if !document.source.is_followed {
            for object in &document.objects {
                let kind = DeployerKind::of(&object.value);
                let unfollowed = kind.map(|kind| document.skipping(object, kind.reason()));
                read.skipped.extend(unfollowed);
            }
        }
        if parsed.has_replaced_keys {
            note_repeated_keys(&mut document);
        }
        if read.objects > 0 {
            read.items = visit(&document);
        }
        read
    }

    fn manifest(&self, document: &Document, path: FieldPath, mut value: Value) -> Manifest {
        let origin = match &document.source.content {
            Content::Kustomize(build) => build.take_origin(&mut value),
            _ => None,
        };
        if let Some(destination) = &document.source.destination {
            value = destination.receive(value);
        }
        Manifest {
            value: with_default_namespace(value, self.namespace.as_deref()),
            path,
            file: origin.unwrap_or_else(|| document.file.clone()),
            writing: Writing {
                repeated_keys: Vec::new(),
                kustomize_role: document.source.kustomize_role,
                is_rendered: document.rendered,
            },
        }
    }
}

fn skip<T>(document: &Document, offset: usize, reason: &'static str) -> Read<T> {
    Read::skipping(SkippedFile {
        line: Some(document.line_at(offset)),
        ..SkippedFile::whole(&document.source.path, reason)
    })
}

/// Text that does not parse is an error, unless it was met in a folder and is plainly something
/// other than a manifest.
fn skip_or_fail<T>(document: &Document, error: SyntaxError) -> Read<T> {
    if error.past_limit {
        return Read::failed(document.problem(error.offset, error.message));
    }
    let text = document.text();
    let offset = error.offset - document.range.start;
    let is_template = is_templated(text, offset);
    if !document.source.named {
        if is_template {
            return skip(document, error.offset, UNRENDERED_TEMPLATE);
        }
        if !mentions_a_type(text) {
            return skip(document, error.offset, NOT_A_MANIFEST);
        }
    }
    let mut message = redact_syntax_error(&error.message, text, offset);
    if is_template && !document.rendered {
        message.push_str("; this looks like a template, so render it first");
    }
    Read::failed(document.problem(error.offset, message))
}

fn mentions_a_type(text: &str) -> bool {
    text.contains("apiVersion") || text.lines().any(|line| line.starts_with("kind:"))
}

/// Whether a template's marker caused the error at `offset`. After a directive on a line of its
/// own, the parser stops only on the next line.
fn is_templated(text: &str, offset: usize) -> bool {
    let offset = text.floor_char_boundary(offset);
    let line_start = text[..offset].rfind('\n').map_or(0, |end| end + 1);
    let line = text[line_start..].lines().next().unwrap_or_default();
    let previous = text[..line_start]
        .lines()
        .map(str::trim)
        .rfind(|line| !line.is_empty() && !line.starts_with('#'))
        .unwrap_or_default();
    TEMPLATE_MARKERS
        .iter()
        .any(|marker| line.contains(marker) || previous.starts_with(marker))
}
