//! One document of a source with the objects in it, and the way from a finding back to its line.
//!
//! No excerpt is taken from a document that holds a Secret, nor from a line that another
//! document shares.

use std::ops::Range;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use super::locate::{Lines, Place};
use super::secrets;
use super::source::{Content, Source};
use crate::model::{FieldPath, Finding, Location, Origin, Problem, Value, Writing};
use crate::yaml::layout::{self, Node};

#[derive(Clone)]
pub struct Manifest {
    pub value: Value,
    /// Where the object stands in its document; empty unless that is a list or a Template.
    pub path: FieldPath,
    /// For rendered output, the template or base that it came from.
    pub file: Arc<Path>,
    pub writing: Writing,
}

pub struct Document<'a> {
    pub source: &'a Source,
    /// The document's bytes in the decoded text of its source.
    pub range: Range<usize>,
    pub objects: Vec<Manifest>,
    /// The whole document, which may hold more than its objects.
    pub(super) value: Value,
    /// The source's path, or the template that Helm made the document from.
    pub(super) file: Arc<Path>,
    /// Of the whole source.
    pub(super) lines: &'a Lines<'a>,
    /// A program wrote the text, so its lines are not those of any file.
    pub(super) rendered: bool,
}

impl<'a> Document<'a> {
    /// A document whose objects have not been read yet.
    pub(super) fn new(source: &'a Source, lines: &'a Lines<'a>, range: Range<usize>) -> Self {
        let template = source.template_of(&lines.text[range.clone()]);
        Self {
            source,
            range,
            objects: Vec::new(),
            value: Value::Undefined,
            rendered: template.is_some() || source.is_rendered(),
            file: template.unwrap_or_else(|| source.path.clone()),
            lines,
        }
    }

    /// Gives each finding about an object of this document its file, line and excerpt.
    pub fn locate<'b>(&self, findings: impl IntoIterator<Item = (&'b Manifest, &'b mut Finding)>) {
        let mut findings = findings
            .into_iter()
            .filter(|(_, finding)| finding.location.is_none())
            .peekable();
        if findings.peek().is_none() {
            return;
        }
        let root = self.layout();
        let holds_secret = secrets::is_in_document(self.text(), &self.value);
        for (object, finding) in findings {
            let place = self.place(root.as_deref(), object, &finding.path);
            finding.location = Some(Location {
                file: object.file.display().to_string(),
                line: place.as_ref().map(|place| place.line),
                column: place.as_ref().map(|place| place.column),
            });
            finding.excerpt = place
                .and_then(|place| place.excerpt)
                .filter(|_| !holds_secret);
            if self.source.is_file() && !finding.fix.is_empty() {
                finding.origin = Some(Box::new(Origin {
                    file: self.source.path.clone(),
                    document: self.range.start,
                    object: object.path.clone(),
                }));
            }
        }
    }

    /// An error for each faulty field, on that field's line.
    pub(super) fn problems(&self, faults: Vec<(FieldPath, String)>) -> Vec<Problem> {
        if faults.is_empty() {
            return Vec::new();
        }
        let root = self.layout();
        let mut problems = Vec::new();
        for (path, message) in faults {
            let offset = root
                .as_ref()
                .map_or(self.range.start, |root| root.locate(&path.0));
            problems.push(self.problem(offset, message));
        }
        problems
    }

    pub(super) fn problem(&self, offset: usize, message: String) -> Problem {
        Problem {
            line: (!self.rendered).then(|| self.line_at(offset)),
            ..Problem::in_file(self.file.display(), message)
        }
    }

    pub(super) fn line_at(&self, offset: usize) -> usize {
        let (line, _column) = self.lines.position(offset);
        line
    }

    pub(super) fn text(&self) -> &str {
        &self.lines.text[self.range.clone()]
    }

    fn layout(&self) -> Option<Rc<Node>> {
        if self.rendered {
            return None;
        }
        layout::parse(self.lines.text, self.range.clone()).ok()
    }

    fn place(&self, root: Option<&Node>, object: &Manifest, path: &FieldPath) -> Option<Place> {
        if let Content::Kustomize(build) = &self.source.content {
            return build.bases.locate(&object.file, &object.value, path);
        }
        let offset = root?.locate(&object.path.join(path).0);
        let mut place = self.lines.place(offset);
        place.excerpt = place.excerpt.filter(|line| self.owns_line(offset, line));
        Some(place)
    }

    /// Whether all of the line at this offset is in this document. Another might be a Secret.
    fn owns_line(&self, offset: usize, line: &str) -> bool {
        let before = &self.lines.text[..offset];
        let start = before.rfind('\n').map_or(0, |end| end + 1);
        self.range.start <= start && start + line.len() <= self.range.end
    }
}
