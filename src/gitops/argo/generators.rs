//! The generators whose parameters can be known from the repository.

use std::collections::HashMap;
use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};

use super::template;
use crate::gitops::delivery::{Delivery, Scope};
use crate::gitops::folder;
use crate::gitops::held::filled;
use crate::manifest::helm::merged;
use crate::manifest::paths::{real, relative};
use crate::manifest::{Failure, read_settings};
use crate::model::value::{array, object, or_undefined, with_field};
use crate::model::{Fields, LabelSelector, Value, limits};
use crate::yaml;

pub struct Generators<'a> {
    pub scope: &'a Scope<'a>,
    pub delivery: &'a mut Delivery,
    /// Go templates take nested parameters. The older kind takes keys with dots in them.
    pub is_go: bool,
}

type Parameters = Result<Vec<Value>, Failure>;

impl Generators<'_> {
    pub fn parameters(&mut self, generator: &Value) -> Parameters {
        let mut kinds = generator.entries().filter(|(key, _)| *key != "selector");
        let (kind, settings) = kinds.next().unwrap_or(("empty", &Value::Undefined));
        let mut all = match kind {
            "list" => self.list(settings)?,
            "git" => self.git(settings)?,
            "clusters" => self.clusters(settings)?,
            "matrix" => self.matrix(settings)?,
            "merge" => self.merge(settings)?,
            _ => return Err(not_knowable(kind)),
        };
        let selector = LabelSelector::from_value(generator.field("selector"));
        all.retain(|parameters| selector.matches(&flat(parameters)));
        Ok(all)
    }

    fn shaped(&self, parameters: &Value) -> Value {
        if self.is_go {
            parameters.clone()
        } else {
            flat(parameters)
        }
    }

    fn list(&self, settings: &Value) -> Parameters {
        let written = yaml::read_all(settings.field("elementsYaml").str());
        let written = written.map_err(|_| "its elementsYaml is not YAML".to_owned())?;
        let lists = [settings.field("elements")].into_iter().chain(&written);
        let elements = lists.flat_map(Fields::items);
        Ok(elements.map(|element| self.shaped(element)).collect())
    }

    /// Only Argo CD knows the other clusters, and its own has no labels unless it is given some.
    fn clusters(&mut self, settings: &Value) -> Parameters {
        if settings.field("selector").entries().next().is_some() {
            return Err(not_knowable("clusters"));
        }
        let gap = "the other clusters that Argo CD knows";
        self.delivery.gaps.push(gap.to_owned());
        let own = object([
            ("name", "in-cluster".into()),
            ("nameNormalized", "in-cluster".into()),
            ("server", "https://kubernetes.default.svc".into()),
        ]);
        self.with_values(vec![own], settings)
    }

    fn git(&mut self, settings: &Value) -> Parameters {
        let takes_files = settings.field("directories").items().is_empty();
        let entries = settings.field(if takes_files { "files" } else { "directories" });
        let mut globs = Vec::new();
        for entry in entries.items() {
            let glob = glob(entry.field("path").str(), takes_files)?;
            globs.push((glob, entry.field("exclude").is_true()));
        }
        let first = entries.items().first().map(|it| it.field("path").str());
        let start = first
            .and_then(|it| it.split('/').next())
            .unwrap_or_default();
        let url = settings.field("repoURL").str();
        let start = if start.contains('*') { "" } else { start };
        let (repository, _) = self.scope.checkout(url, start)?;

        let mut all = Vec::new();
        for path in folder::all_below(&repository.find("")?)? {
            let name = relative(&repository.root, &real(&path));
            let matching = globs.iter().filter(|(glob, _)| glob.is_match(&name));
            let excludes: Vec<bool> = matching.map(|(_, excludes)| *excludes).collect();
            if excludes.is_empty() || excludes.contains(&true) || path.is_file() != takes_files {
                continue;
            }
            let prefix = filled(settings.field("pathParamPrefix"));
            if takes_files {
                all.extend(self.file_parameters(&path, &name, prefix)?);
            } else if !name.iter().any(|part| part.as_encoded_bytes()[0] == b'.') {
                all.push(self.path_parameters(&name, None, prefix));
            }
        }
        self.with_values(all, settings)
    }

    fn file_parameters(&mut self, file: &Path, name: &Path, prefix: Option<&str>) -> Parameters {
        self.delivery.uses.push(real(file));
        let documents = read_settings(file).map_err(|problem| problem.to_string())?;
        let contents = match documents.first() {
            Some(list @ Value::Array(_)) => list.items().to_vec(),
            Some(one) => vec![one.clone()],
            None => vec![Value::new_object()],
        };
        let folder = name.parent().unwrap_or(name);
        let file_name = name.file_name().and_then(|name| name.to_str());
        let path = self.path_parameters(folder, file_name, prefix);
        let contents = contents.iter().map(|content| self.shaped(content));
        Ok(contents.map(|content| merged(&content, &path)).collect())
    }

    fn path_parameters(&self, folder: &Path, file: Option<&str>, prefix: Option<&str>) -> Value {
        let path = folder.to_string_lossy();
        let basename = path.rsplit('/').next().unwrap_or_default();
        let mut about = object([
            ("basename", basename.into()),
            ("basenameNormalized", normalized(basename).into()),
            ("filename", or_undefined(file)),
            ("filenameNormalized", or_undefined(file.map(normalized))),
        ]);
        let mut beside = vec![];
        if self.is_go {
            about = with_field(&about, &["path"], (*path).into());
            about = with_field(&about, &["segments"], array(path.split('/')));
            beside.push(("path".to_owned(), about));
        } else {
            let fields = about.entries();
            beside.extend(fields.map(|(key, value)| (format!("path.{key}"), value.clone())));
            for (index, segment) in path.split('/').enumerate() {
                beside.push((format!("path[{index}]"), segment.into()));
            }
            beside.push(("path".to_owned(), (*path).into()));
        }
        match prefix {
            Some(prefix) => self.shaped(&object([(prefix, object(beside))])),
            None => object(beside),
        }
    }

    /// A generator's `values` may use its other parameters.
    fn with_values(&self, all: Vec<Value>, settings: &Value) -> Parameters {
        if settings.field("values").is_absent() {
            return Ok(all);
        }
        let values = object([("values", settings.field("values").clone())]);
        let values = template::fill(&values, &all, self.is_go)?;
        let pairs = all.iter().zip(&values);
        Ok(pairs
            .map(|(own, values)| merged(own, &self.shaped(values)))
            .collect())
    }

    /// The second generator may use the parameters of the first.
    fn matrix(&mut self, settings: &Value) -> Parameters {
        let [first, second] = settings.field("generators").items() else {
            return Err("a matrix takes two generators".to_owned().into());
        };
        let firsts = self.parameters(first)?;
        let seconds = template::fill(second, &firsts, self.is_go)?;
        let mut all = Vec::new();
        for (first, second) in firsts.iter().zip(&seconds) {
            for second in self.parameters(second)? {
                all.push(merged(&second, first));
            }
            if all.len() > limits::DEPLOYERS {
                let limit = limits::DEPLOYERS;
                return Err(format!("its matrix is past the limit of {limit} objects").into());
            }
        }
        Ok(all)
    }

    fn merge(&mut self, settings: &Value) -> Parameters {
        let keys = settings.field("mergeKeys").items();
        let mut generators = settings.field("generators").items().iter();
        let mut all = self.parameters(generators.next().unwrap_or(&Value::Undefined))?;
        for generator in generators {
            let later = self.parameters(generator)?;
            let later: HashMap<_, _> = later.iter().map(|it| (merge_key(it, keys), it)).collect();
            for parameters in &mut all {
                if let Some(over) = later.get(&merge_key(parameters, keys)) {
                    *parameters = merged(parameters, over);
                }
            }
        }
        Ok(all)
    }
}

fn not_knowable(kind: &str) -> Failure {
    Failure::Missing(format!(
        "only Argo CD knows what its `{kind}` generator gives"
    ))
}

fn merge_key(parameters: &Value, keys: &[Value]) -> Vec<String> {
    let parameters = flat(parameters);
    let values = keys.iter().map(|key| parameters.field(key.str()));
    values.map(Fields::spelling).collect()
}

/// In a pattern for files `*` matches `/` too, as it does for `git ls-files`.
fn glob(pattern: &str, takes_files: bool) -> Result<GlobMatcher, Failure> {
    let mut glob = GlobBuilder::new(pattern.trim_start_matches("./").trim_end_matches('/'));
    let glob = glob.literal_separator(!takes_files).build();
    Ok(glob.map_err(|error| error.to_string())?.compile_matcher())
}

/// `{a: {b: 1}}` as `{a.b: "1"}`.
fn flat(parameters: &Value) -> Value {
    let mut fields = Vec::new();
    for (key, value) in parameters.entries() {
        let items = value.items().iter().enumerate();
        let inner = match value {
            Value::Object(_) => value.clone(),
            Value::Array(_) => object(items.map(|(index, it)| (index.to_string(), it.clone()))),
            scalar => {
                fields.push((key.to_owned(), scalar.spelling().into()));
                continue;
            }
        };
        for (inner_key, text) in flat(&inner).entries() {
            fields.push((format!("{key}.{inner_key}"), text.clone()));
        }
    }
    object(fields)
}

/// As a DNS name.
fn normalized(name: &str) -> String {
    let is_foreign = |letter: char| !letter.is_ascii_alphanumeric() && letter != '.';
    let name = name.to_lowercase().replace(is_foreign, "-");
    name.trim_matches(['-', '.']).to_owned()
}
