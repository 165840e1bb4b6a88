//! An Application: each of its sources is a chart, a kustomization or a folder of manifests.

use std::path::Path;
use std::sync::Arc;

use globset::{Glob, GlobMatcher};

use super::{helm, kustomize};
use crate::gitops::delivery::{Delivery, Scope};
use crate::gitops::folder;
use crate::gitops::held::{Field, Held, filled};
use crate::manifest::helm::merged;
use crate::manifest::paths::{real, relative};
use crate::manifest::{
    Destination, Failure, Source, chart, kustomization, read_settings, read_text,
};
use crate::model::{Edit, Fields, Operation, Value};

const OWN_CLUSTER: [&str; 2] = ["in-cluster", "https://kubernetes.default.svc"];
const SKIP_MARK: &str = "+argocd:skip-file-rendering";

pub fn has_helm(held: &Arc<Held>) -> bool {
    let sources = sources_of(held);
    let mut fields = sources.iter().flat_map(|source| source.value().entries());
    fields.any(|(key, _)| key == "helm" || key == "chart")
}

fn sources_of(held: &Arc<Held>) -> Vec<Field> {
    let sources: Vec<Field> = held.spec().key("sources").items().collect();
    if sources.is_empty() {
        vec![held.spec().key("source")]
    } else {
        sources
    }
}

pub fn follow(held: &Arc<Held>, scope: &Scope, delivery: &mut Delivery) -> Result<(), Failure> {
    let destination = held.object.at(&["spec", "destination"]);
    let cluster = filled(destination.field("name")).or(filled(destination.field("server")));
    let cluster = cluster.filter(|it| !OWN_CLUSTER.iter().any(|own| it.starts_with(own)));
    delivery.cluster = cluster.map(|it| it.trim_start_matches("https://").to_owned());
    for source in sources_of(held) {
        let outcome = render(&source, scope, delivery);
        delivery.failures.extend(outcome.err());
    }
    let destination = Arc::new(Destination {
        namespace: filled(destination.field("namespace")).map(str::to_owned),
        metadata: Value::Undefined,
    });
    for source in &mut delivery.sources {
        source.destination = Some(destination.clone());
    }
    Ok(())
}

fn render(source: &Field, scope: &Scope, delivery: &mut Delivery) -> Result<(), Failure> {
    let value = source.value();
    if !value.is_object() {
        return Err(Failure::missing("it has no source"));
    }
    if filled(value.field("chart")).is_some() {
        return helm::render(source, None, scope, delivery);
    }
    // Such a source only lends its files to the others.
    if value.field("path").is_absent() && filled(value.field("ref")).is_some() {
        return Ok(());
    }
    let url = value.field("repoURL").str();
    if url.starts_with("oci://") && !value.field("helm").is_absent() {
        return helm::render(source, None, scope, delivery);
    }
    let (repository, folder) = scope.checkout(url, value.field("path").str())?;
    let source = &with_overrides(source, &folder, delivery)?;
    let mut tools = ["plugin", "helm", "kustomize", "directory"].into_iter();
    match tools.find(|tool| !source.value().field(tool).is_absent()) {
        Some("plugin") => Err(Failure::missing("a plugin renders it")),
        Some("helm") | None if chart::is_chart(&folder) => {
            helm::render(source, Some((repository, &folder)), scope, delivery)
        }
        Some("kustomize") | None if kustomization::file_in(&folder).is_some() => {
            kustomize::render(source.value(), repository, &folder, delivery)
        }
        Some("helm") => Err(Failure::missing("its path holds no chart")),
        Some("kustomize") => Err(Failure::missing("its path holds no kustomization")),
        _ => take_files(source.value().field("directory"), &folder, delivery),
    }
}

/// Files in the source's folder may override its settings, as Argo CD Image Updater's do.
fn with_overrides(
    source: &Field,
    folder: &Path,
    delivery: &mut Delivery,
) -> Result<Field, Failure> {
    let mut value = source.value().clone();
    for suffix in [String::new(), format!("-{}", source.held.name())] {
        let file = folder.join(format!(".argocd-source{suffix}.yaml"));
        if file.is_file() {
            for overrides in read_settings(&file).map_err(|problem| problem.to_string())? {
                value = merged(&value, &overrides);
            }
            delivery.uses.push(real(&file));
        }
    }
    let edit = Edit {
        op: Operation::Set,
        path: source.path.clone(),
        value,
    };
    let object = edit.apply(&source.held.object)?;
    Ok(Field {
        held: source.held.with_object(object),
        path: source.path.clone(),
    })
}

fn take_files(directory: &Value, folder: &Path, delivery: &mut Delivery) -> Result<(), Failure> {
    let include = matcher(directory.field("include"))?;
    let exclude = matcher(directory.field("exclude"))?;
    let top = real(folder);
    delivery.paths.push(folder.to_owned());
    let mut has_jsonnet = false;
    for file in folder::for_argo(folder, directory.field("recurse").is_true())? {
        let name = relative(&top, &real(&file));
        let is_left_out = include.as_ref().is_some_and(|glob| !glob.is_match(&name))
            || exclude.as_ref().is_some_and(|glob| glob.is_match(&name));
        if is_left_out {
            continue;
        }
        has_jsonnet |= file.extension().is_some_and(|it| it == "jsonnet");
        if folder::is_manifest(&file) && !read_text(&file).is_ok_and(|it| it.contains(SKIP_MARK)) {
            delivery.uses.push(real(&file));
            delivery.sources.push(Source::file(&file, false));
        }
    }
    if has_jsonnet {
        return Err(Failure::missing("it has Jsonnet files"));
    }
    Ok(())
}

/// Here `*` matches `/` too.
fn matcher(pattern: &Value) -> Result<Option<GlobMatcher>, Failure> {
    let glob = filled(pattern).map(Glob::new).transpose();
    let glob = glob.map_err(|error| error.to_string())?;
    Ok(glob.map(|glob| glob.compile_matcher()))
}
