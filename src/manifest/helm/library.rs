//! Charts from elsewhere: found in the user's folders of charts, or pulled if that was asked for.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use semver::Version;
use tempfile::TempDir;
use walkdir::WalkDir;

use super::versions::{allows, parse_version};
use crate::manifest::failure::Failure;
use crate::manifest::{chart, program, text};
use crate::model::{Fields, Problem, Value, limits};
use crate::yaml;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ChartReference {
    pub name: String,
    /// A version, a range of them, or nothing for the newest.
    pub version: String,
    /// A chart repository's URL, or `oci://` and all that comes before the name.
    pub repository: Option<String>,
    pub is_plain_http: bool,
}

type Pulled = OnceLock<Result<PathBuf, Failure>>;

#[derive(Debug, Default)]
pub struct Library {
    /// The versions of each chart, and where they are.
    charts: HashMap<String, Vec<(Version, PathBuf)>>,
    pulls: Option<Pulls>,
}

#[derive(Debug)]
struct Pulls {
    scratch: TempDir,
    /// Where pulled charts are kept for later runs.
    folder: Option<PathBuf>,
    done: Mutex<HashMap<ChartReference, Arc<Pulled>>>,
}

impl Library {
    /// With `may_pull`, charts are pulled into the first folder.
    pub fn open(folders: &[PathBuf], may_pull: bool) -> Result<Self, Problem> {
        let mut library = Self::default();
        if may_pull {
            let pulls = Pulls::new(folders.first());
            let cause = "cannot make a folder for pulled charts";
            library.pulls = Some(pulls.map_err(|error| Problem::new(format!("{cause}: {error}")))?);
        }
        for folder in folders {
            library.add_folder(folder)?;
        }
        Ok(library)
    }

    fn add_folder(&mut self, folder: &Path) -> Result<(), Problem> {
        let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name();
        let mut walk = walk.into_iter();
        while let Some(entry) = walk.next() {
            let entry = entry.map_err(|error| Problem::in_file(folder.display(), error))?;
            let path = entry.path();
            if chart::is_chart(path) {
                walk.skip_current_dir();
            } else if !chart::is_archive(path) {
                continue;
            }
            let about = describe(path).map_err(|cause| Problem::in_file(path.display(), cause))?;
            if let Some(version) = parse_version(&about.field("version").spelling()) {
                let versions = self.charts.entry(about.field("name").spelling());
                versions.or_default().push((version, path.to_owned()));
            }
        }
        Ok(())
    }

    pub(super) fn may_pull(&self) -> bool {
        self.pulls.is_some()
    }

    /// The newest local version that the reference allows, or else a pulled one.
    pub fn find(&self, wanted: &ChartReference) -> Result<PathBuf, Failure> {
        let versions = self.charts.get(&wanted.name).into_iter().flatten();
        let allowed = versions.filter(|(version, _)| allows(&wanted.version, version));
        match (allowed.max(), &self.pulls) {
            (Some((_, path)), _) => Ok(path.clone()),
            (None, Some(pulls)) => pulls.once(wanted),
            (None, None) if self.charts.contains_key(&wanted.name) => {
                let ChartReference { name, version, .. } = wanted;
                Err(Failure::Missing(format!(
                    "--charts has {name}, but not in version {version}"
                )))
            }
            (None, None) => Err(Failure::missing(
                "it takes a chart from elsewhere (see --charts and --pull)",
            )),
        }
    }
}

impl Pulls {
    fn new(folder: Option<&PathBuf>) -> std::io::Result<Self> {
        folder.map(std::fs::create_dir_all).transpose()?;
        Ok(Self {
            scratch: tempfile::tempdir()?,
            folder: folder.cloned(),
            done: Mutex::default(),
        })
    }

    fn once(&self, wanted: &ChartReference) -> Result<PathBuf, Failure> {
        let mut done = self.done.lock().unwrap_or_else(PoisonError::into_inner);
        let pulled = done.entry(wanted.clone()).or_default().clone();
        drop(done);
        pulled.get_or_init(|| self.pull(wanted)).clone()
    }

    fn pull(&self, wanted: &ChartReference) -> Result<PathBuf, Failure> {
        let Some(repository) = &wanted.repository else {
            return Err(Failure::missing("no URL is known for its chart"));
        };
        let into = tempfile::tempdir_in(self.scratch.path())?.keep();
        let mut helm = Command::new("helm");
        helm.args(["pull", "--version", &wanted.version, "--destination"]);
        helm.arg(&into);
        helm.args(wanted.is_plain_http.then_some("--plain-http"));
        if repository.starts_with("oci://") {
            helm.arg(format!(
                "{}/{}",
                repository.trim_end_matches('/'),
                wanted.name
            ));
        } else {
            helm.args(["--repo", repository, "--", &wanted.name]);
        }
        program::helm(&mut helm)?;
        let Some(archive) = into.read_dir()?.next().transpose()? else {
            return Err(Failure::Broken("`helm pull` gave no chart".into()));
        };
        if let Some(folder) = &self.folder {
            let kept = folder.join(archive.file_name());
            let bytes = std::fs::read(archive.path())?;
            crate::manifest::save::save(&kept, |out| out.write_all(&bytes))
                .map_err(|error| format!("cannot write {}: {error}", kept.display()))?;
        }
        Ok(archive.path())
    }
}

/// The `Chart.yaml` of a chart's folder or archive.
pub(super) fn describe(chart: &Path) -> Result<Value, String> {
    let text = if chart.is_dir() {
        text::read_text(&chart.join(chart::CHART_FILE)).map_err(|problem| problem.message)?
    } else {
        packed_description(chart).map_err(|error| format!("not a packed chart: {error}"))?
    };
    let documents = yaml::read_all(&text).map_err(|error| error.message)?;
    let first = documents.into_iter().find(Value::is_object);
    Ok(first.unwrap_or(Value::Undefined))
}

fn packed_description(archive: &Path) -> std::io::Result<String> {
    let unzipped = flate2::read::GzDecoder::new(std::fs::File::open(archive)?);
    let mut archive = tar::Archive::new(unzipped.take(limits::FILE_BYTES as u64));
    for entry in archive.entries()? {
        let entry = entry?;
        let path = entry.path()?;
        if chart::is_chart_file(&path) && path.iter().count() == 2 {
            return std::io::read_to_string(entry);
        }
    }
    Err(std::io::Error::other("it has no Chart.yaml"))
}
