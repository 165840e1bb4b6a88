//! One stream of documents, and the name that each of them goes by.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use super::paths::tidy;
use super::{kustomize, text};
use crate::model::{KustomizeRole, Problem};

const STDIN: &str = "<stdin>";

#[derive(Debug)]
pub struct Source {
    pub path: Arc<Path>,
    /// The user named it, so it must hold manifests. A file that was met in a folder need not.
    pub(super) named: bool,
    pub(super) kustomize_role: Option<KustomizeRole>,
    pub(super) content: Content,
}

#[derive(Debug)]
pub(super) enum Content {
    /// Read anew in each pass, so that a run holds only the files that it is working on.
    File,
    /// A file with fixes that are not written yet.
    Edited(String),
    Piped(String),
    Helm(String),
    Kustomize(kustomize::Build),
}

/// A file, or from `line` on one document of it, that was not judged.
#[derive(Clone, Debug, PartialEq)]
pub struct SkippedFile {
    pub file: String,
    pub line: Option<usize>,
    pub reason: &'static str,
}

impl SkippedFile {
    pub(super) fn whole(path: &Path, reason: &'static str) -> Self {
        Self {
            file: path.display().to_string(),
            line: None,
            reason,
        }
    }
}

impl Source {
    pub(super) fn file(path: &Path, named: bool) -> Self {
        Self {
            path: path.into(),
            named,
            kustomize_role: None,
            content: Content::File,
        }
    }

    pub(super) fn stdin() -> Result<Self, Problem> {
        let decoded = text::from_reader(std::io::stdin().lock(), 0)
            .map_err(|cause| Problem::in_file(STDIN, cause))?;
        Ok(Self::piped(Path::new(STDIN), decoded.text))
    }

    /// Text that can be read only once.
    pub(super) fn piped(path: &Path, text: String) -> Self {
        Self {
            path: path.into(),
            named: true,
            kustomize_role: None,
            content: Content::Piped(text),
        }
    }

    /// Whether the text is a file's, and so could be edited.
    pub fn is_file(&self) -> bool {
        matches!(self.content, Content::File | Content::Edited(_))
    }

    /// From now on, reads this text in place of the file's.
    pub fn read_as(&mut self, text: String) {
        self.content = Content::Edited(text);
    }

    /// Undoes [`Self::read_as`].
    pub fn read_from_disk(&mut self) {
        self.content = Content::File;
    }

    pub(super) fn is_rendered(&self) -> bool {
        matches!(self.content, Content::Helm(_) | Content::Kustomize(..))
    }

    pub(super) fn text(&self) -> Result<Cow<'_, str>, Problem> {
        match &self.content {
            // kubectl too reads a stray byte as U+FFFD, so a Latin-1 comment does no harm.
            Content::File => text::from_file(&self.path).map(|decoded| decoded.text.into()),
            Content::Edited(text) | Content::Piped(text) | Content::Helm(text) => Ok(text.into()),
            Content::Kustomize(build) => Ok(build.text.as_str().into()),
        }
    }

    /// The template that Helm says it made this document from. Output that was saved to a file
    /// keeps that file's name, since its lines can be shown.
    pub(super) fn template_of(&self, document: &str) -> Option<Arc<Path>> {
        if self.is_file() {
            return None;
        }
        let mut heading = document
            .lines()
            .take_while(|line| line.is_empty() || line.starts_with(['#', '-']));
        let template = heading
            .find_map(|line| line.strip_prefix("# Source: "))?
            .trim();
        let (_chart_name, inside) = template.split_once('/')?;
        match self.content {
            Content::Helm(_) => Some(tidy(&self.path.join(inside)).into()),
            _ => Some(Path::new(template).into()),
        }
    }
}
