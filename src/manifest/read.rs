//! Reads sources on all cores, and hands each document to the caller without keeping it.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::locate::Lines;
use super::snapshot::Header;
use super::source::{Content, SkippedFile, Source};
use super::{render, unpack};
use crate::model::kinds::is_cluster_scoped;
use crate::model::value::with_field;
use crate::model::{FieldPath, Fields, Finding, Location, Origin, Problem, Value};
use crate::yaml::{self, Syntax, SyntaxError, layout};

const TEMPLATE_MARKERS: [&str; 4] = ["{{", "{%", "<%", "${"];
const NOT_A_MANIFEST: &str = "not a Kubernetes manifest";

#[derive(Clone, Debug, Default)]
pub struct Reader {
    /// Given to namespaced objects that name none.
    pub namespace: Option<String>,
    /// Reads a snapshot that was met in a folder, as an inventory may and a check must not.
    pub(super) takes_snapshots: bool,
}

pub struct Manifest {
    pub value: Value,
    /// Where the object stands in its document; empty unless that is a list or a Template.
    pub path: FieldPath,
    /// For rendered output, the template or base that it came from.
    pub file: Arc<Path>,
}

pub struct Document<'a> {
    pub source: &'a Source,
    /// The document's bytes in the decoded text of its source.
    pub range: Range<usize>,
    pub objects: Vec<Manifest>,
    lines: &'a Lines<'a>,
    /// A program wrote the text, so its lines are not those of any file.
    rendered: bool,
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

    fn and(mut self, other: Self) -> Self {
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

    /// Calls `visit`, from any thread, for each document that holds an object, and gathers what it returns.
    pub fn read<T: Send>(
        &self,
        sources: &[Source],
        visit: impl Fn(&Document) -> Vec<T> + Sync,
    ) -> Read<T> {
        let read = |source| {
            self.read_source(source, &visit)
                .unwrap_or_else(Read::failed)
        };
        sources
            .par_iter()
            .map(read)
            .reduce(Read::default, Read::and)
    }

    fn read_source<T: Send>(
        &self,
        source: &Source,
        visit: &(impl Fn(&Document) -> Vec<T> + Sync),
    ) -> Result<Read<T>, Problem> {
        let text = source.text()?;
        let (lines, mut parts) = (Lines::new(&text), yaml::split(&text));
        let wanted = source.named || self.takes_snapshots;
        let snapshot = Header::take(&source.path, &text, &mut parts);
        if snapshot.is_some() && !wanted {
            return Ok(Read::skipping(SkippedFile::whole(
                &source.path,
                "a snapshot, for use with --inventory",
            )));
        }
        snapshot.iter().try_for_each(Header::check_version)?;
        let read_part = |(range, syntax)| self.read_document(source, &lines, range, syntax, visit);
        let mut read = parts
            .into_par_iter()
            .map(read_part)
            .reduce(Read::default, Read::and);
        read.files = usize::from(read.objects > 0);
        if read.objects == 0 && read.errors.is_empty() && snapshot.is_none() {
            // A failed `helm template` leaves an empty pipe, which must not pass.
            if matches!(source.content, Content::Piped(_)) && text.trim().is_empty() {
                let message =
                    "the input is empty; to check files instead, name them or their folder";
                return Err(Problem::in_file(source.path.display(), message));
            }
            let reason = read
                .skipped
                .first()
                .map_or("holds no objects", |first| first.reason);
            read.skipped = vec![SkippedFile::whole(&source.path, reason)];
        }
        read.snapshots.extend(snapshot);
        Ok(read)
    }

    fn read_document<T>(
        &self,
        source: &Source,
        lines: &Lines,
        range: Range<usize>,
        syntax: Syntax,
        visit: &impl Fn(&Document) -> Vec<T>,
    ) -> Read<T> {
        let template = source.template_of(&lines.text[range.clone()]);
        let rendered = template.is_some() || source.is_rendered();
        let file = template.unwrap_or_else(|| source.path.clone());
        let mut document = Document {
            source,
            range: range.clone(),
            objects: Vec::new(),
            lines,
            rendered,
        };
        let value = match yaml::read(lines.text, range.clone(), syntax) {
            Ok(Value::Null) => return Read::default(),
            Ok(value) if source.named || unpack::is_meant_as_manifest(&value) => value,
            Ok(_) => return document.skip(range.start, NOT_A_MANIFEST),
            Err(error) => return document.refuse(&file, error),
        };
        let unpacked = unpack::unpack(value);
        let mut read = Read {
            objects: unpacked.objects.len(),
            ..Read::default()
        };
        if !unpacked.faults.is_empty() {
            let root = layout::parse(lines.text, range.clone()).ok();
            read.errors
                .extend(unpacked.faults.into_iter().map(|(path, fault)| {
                    document.problem(
                        &file,
                        root.as_ref()
                            .map_or(range.start, |root| root.locate(&path.0)),
                        fault,
                    )
                }));
        }
        document
            .objects
            .extend(unpacked.objects.into_iter().map(|(path, mut value)| {
                let origin = match &source.content {
                    Content::Kustomize(_, wrapper, _) => {
                        render::take_origin(&mut value, wrapper, &source.path)
                    }
                    _ => None,
                };
                Manifest {
                    value: self.in_namespace(value),
                    path,
                    file: origin.unwrap_or_else(|| file.clone()),
                }
            }));
        if read.objects > 0 {
            read.items = visit(&document);
        }
        read
    }

    fn in_namespace(&self, object: Value) -> Value {
        const NAMESPACE: [&str; 2] = ["metadata", "namespace"];
        let lacks_one = || {
            object.at(&NAMESPACE).spelling().is_empty()
                && !is_cluster_scoped(object.field("kind").str())
        };
        match &self.namespace {
            Some(namespace) if lacks_one() => {
                with_field(&object, &NAMESPACE, namespace.as_str().into())
            }
            _ => object,
        }
    }
}

impl Document<'_> {
    /// Gives each finding about an object of this document its file, line and excerpt.
    pub fn locate<'a>(&self, findings: impl IntoIterator<Item = (&'a Manifest, &'a mut Finding)>) {
        let mut findings = findings
            .into_iter()
            .filter(|(_, finding)| finding.location.is_none())
            .peekable();
        if findings.peek().is_none() {
            return;
        }
        let root = (!self.rendered)
            .then(|| layout::parse(self.lines.text, self.range.clone()).ok())
            .flatten();
        let holds_secret = self
            .objects
            .iter()
            .any(|object| object.value.field("kind").str() == "Secret");
        for (object, finding) in findings {
            let place = match &self.source.content {
                Content::Kustomize(_, _, bases) => bases.locate(object, &finding.path),
                _ => root.as_ref().map(|root| {
                    let offset = root.locate(&object.path.join(&finding.path).0);
                    (
                        self.lines.position(offset),
                        self.lines.excerpt(offset).map(str::to_owned),
                    )
                }),
            };
            let (position, excerpt) = place.unzip();
            let (line, column) = position.unzip();
            finding.location = Some(Location {
                file: object.file.display().to_string(),
                line,
                column,
            });
            finding.excerpt = excerpt.flatten().filter(|_| !holds_secret);
            if self.source.is_file() && !finding.fix.is_empty() {
                let (file, document) = (self.source.path.clone(), self.range.start);
                finding.origin = Some(Box::new(Origin {
                    file,
                    document,
                    object: object.path.clone(),
                    beside_secret: holds_secret,
                }));
            }
        }
    }

    fn problem(&self, file: &Path, offset: usize, message: String) -> Problem {
        let line = (!self.rendered).then(|| self.lines.position(offset).0);
        Problem {
            line,
            ..Problem::in_file(file.display(), message)
        }
    }

    fn skip<T>(&self, offset: usize, reason: &'static str) -> Read<T> {
        let line = Some(self.lines.position(offset).0);
        Read::skipping(SkippedFile {
            line,
            ..SkippedFile::whole(&self.source.path, reason)
        })
    }

    /// Text that does not parse is an error, unless it was met in a folder and is plainly something else.
    fn refuse<T>(&self, file: &Path, error: SyntaxError) -> Read<T> {
        let text = &self.lines.text[self.range.clone()];
        let templated = !error.past_limit && is_templated(text, error.offset - self.range.start);
        if !self.source.named && !error.past_limit {
            if templated {
                return self.skip(
                    error.offset,
                    "a template that is not YAML until it is rendered",
                );
            }
            if !text.contains("apiVersion") && !text.lines().any(|line| line.starts_with("kind:")) {
                return self.skip(error.offset, NOT_A_MANIFEST);
            }
        }
        let needs_hint = templated && !self.rendered;
        let hint = if needs_hint {
            "; this looks like a template, so render it first"
        } else {
            ""
        };
        Read::failed(self.problem(file, error.offset, format!("{}{hint}", error.message)))
    }
}

/// Whether a template's marker is what failed. A directive on a line of its own trips the parser only further on.
fn is_templated(text: &str, offset: usize) -> bool {
    let (before, after) = text.split_at(text.floor_char_boundary(offset));
    let line_start = before.rfind('\n').map_or(0, |end| end + 1);
    let line = &text[line_start..before.len() + after.find('\n').unwrap_or(after.len())];
    let mut earlier = before[..line_start].lines().rev().map(str::trim);
    let previous = earlier
        .find(|line| !line.is_empty() && !line.starts_with('#'))
        .unwrap_or_default();
    TEMPLATE_MARKERS
        .iter()
        .any(|marker| line.contains(marker) || previous.starts_with(marker))
}
