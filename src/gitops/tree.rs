//! All that follows from one plain file, chart or overlay.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::delivery::{Delivery, Scope};
use super::held::Held;
use super::known::{Cluster, Contents};
use super::repository::Repository;
use super::{argo, flux};
use crate::manifest::helm::HelmOptions;
use crate::manifest::paths::{real, tidy};
use crate::manifest::{Failure, Maker, Package, Route, SkippedFile, Source};
use crate::model::text::some_of;
use crate::model::{DeployerKind, Fields, Identity, Problem, Value, limits};

pub struct Tree {
    /// The real path of what it starts from.
    pub root: PathBuf,
    /// Absent for a plain file.
    pub package: Option<Package>,
    pub cluster: Cluster,
    route: Route,
    pub repositories: Vec<Arc<Repository>>,
    /// What the package renders on its own.
    pub own_output: Option<Result<Source, Problem>>,
    pub pending: Vec<Job>,
    pub deployed: Vec<(Cluster, Source)>,
    pub uses: HashSet<PathBuf>,
    pub skipped: Vec<SkippedFile>,
    pub errors: Vec<Problem>,
    followed: BTreeSet<(Cluster, Identity, String)>,
}

/// A deployer that is yet to be followed.
pub struct Job {
    kind: DeployerKind,
    held: Arc<Held>,
    /// Where the deployer itself is.
    pub cluster: Cluster,
    route: Route,
    /// The deployers that led to it.
    ancestors: Vec<Arc<Held>>,
    /// It holds a variable whose value is unknown.
    lacks_values: bool,
}

/// Lower ones go first, so that what a job refers to is known by then, and so that no chart is
/// rendered for a tree that proves to be part of another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Ready,
    Overlay,
    /// So many of the objects that it refers to have not been met.
    Waiting(usize),
    Release(usize),
    Chart,
}

impl Tree {
    pub fn of_file(file: &Path, repositories: Vec<Arc<Repository>>) -> Self {
        let route = Route {
            paths: vec![tidy(file.parent().unwrap_or(file))],
            ..Route::default()
        };
        Self::new(file, route, repositories)
    }

    pub fn of_package(
        package: Package,
        helm: &HelmOptions,
        repositories: Vec<Arc<Repository>>,
    ) -> Self {
        let mut tree = Self::new(package.path(), package.route(helm), repositories);
        tree.package = Some(package);
        tree
    }

    fn new(root: &Path, mut route: Route, repositories: Vec<Arc<Repository>>) -> Self {
        route.maker = Maker::GitOps;
        let top = &mut route.paths[0];
        // `flux bootstrap` keeps its own objects one level below the cluster's.
        if top.ends_with("flux-system") {
            *top = tidy(top.parent().unwrap_or(root));
        }
        Self {
            root: real(root),
            package: None,
            cluster: Cluster::of(&route),
            route,
            repositories,
            own_output: None,
            pending: Vec::new(),
            deployed: Vec::new(),
            uses: HashSet::new(),
            skipped: Vec::new(),
            errors: Vec::new(),
            followed: BTreeSet::new(),
        }
    }

    /// When its package is to be rendered, if that is still to do.
    pub fn stage(&self) -> Option<Stage> {
        match &self.package {
            _ if self.own_output.is_some() => None,
            Some(Package::Overlay(_)) => Some(Stage::Overlay),
            Some(Package::Chart { .. }) => Some(Stage::Chart),
            None => None,
        }
    }

    pub fn start(&mut self, contents: &Contents) {
        for (kind, held) in &contents.deployers {
            self.enqueue(Job {
                kind: *kind,
                held: held.clone(),
                cluster: self.cluster.clone(),
                route: self.route.clone(),
                ancestors: Vec::new(),
                lacks_values: false,
            });
        }
    }

    /// Takes in what came of a job, with the contents of each of its sources.
    pub fn finish(&mut self, job: &Job, delivery: Delivery, contents: &[Contents]) {
        let route = Arc::new(job.route_of(&delivery));
        let cluster = Cluster::of(&route);
        let generated = delivery.generated.iter();
        let generated = generated.map(|held| (DeployerKind::ArgoApplication, held.clone()));
        let found = contents.iter().flat_map(|it| it.deployers.iter().cloned());
        let lacks_values = job.lacks_values || !delivery.gaps.is_empty();
        for (kind, held) in found.chain(generated) {
            self.enqueue(Job {
                kind,
                lacks_values: lacks_values && held.object.spelling().contains("${"),
                held,
                cluster: cluster.clone(),
                route: Route::clone(&route),
                ancestors: [&job.ancestors[..], std::slice::from_ref(&job.held)].concat(),
            });
        }
        self.report(job, delivery.failures, delivery.gaps);
        self.uses.extend(delivery.uses);
        for mut source in delivery.sources {
            source.route = Some(route.clone());
            self.deployed.push((cluster.clone(), source));
        }
    }

    /// A render that fails for lack of a value says nothing about the repository.
    fn report(&mut self, job: &Job, failures: Vec<Failure>, mut gaps: Vec<String>) {
        gaps.sort();
        gaps.dedup();
        if failures.is_empty() && !gaps.is_empty() {
            let reason = format!("rendered without {}", some_of(&gaps, gaps.len()));
            self.skipped.push(job.held.skipped(reason));
        }
        if job.lacks_values {
            gaps.push("the value of a variable".into());
        }
        if self.is_chart_with_defaults() {
            let chart = self.cluster.path.display();
            gaps.push(format!("values of your own for {chart}"));
        }
        for failure in failures {
            let reason = match failure {
                Failure::Missing(cause) => format!("not rendered: {cause}"),
                Failure::Broken(cause) if !gaps.is_empty() => {
                    let gaps = some_of(&gaps, gaps.len());
                    format!("not rendered: without {gaps}, {cause}")
                }
                Failure::Broken(cause) => {
                    self.errors.push(job.held.problem(cause));
                    continue;
                }
            };
            self.skipped.push(job.held.skipped(reason));
        }
    }

    /// Its deployers may be no more than examples.
    fn is_chart_with_defaults(&self) -> bool {
        let package = self.package.as_ref();
        package.is_some_and(|it| it.is_chart() && !it.is_configured())
            && self.route.paths.len() == 1
    }

    fn enqueue(&mut self, job: Job) {
        let object = &job.held.object;
        let spec = object.field("spec").spelling();
        let key = (job.cluster.clone(), Identity::of(object), spec);
        if job.deploys_itself() || !self.followed.insert(key) {
            return;
        }
        let limit = if job.ancestors.len() >= limits::DEPLOYER_NESTING {
            format!("{} levels", limits::DEPLOYER_NESTING)
        } else if self.followed.len() > limits::DEPLOYERS {
            format!("{} objects", limits::DEPLOYERS)
        } else {
            return self.pending.push(job);
        };
        let message = format!("what deploys it is past the limit of {limit}");
        self.errors.push(job.held.problem(message));
        self.pending.clear();
    }
}

impl Job {
    pub fn held(&self) -> &Held {
        &self.held
    }

    pub fn stage(&self, scope: &Scope) -> Stage {
        let lacking = flux::lacking(&self.held, scope);
        match self.kind {
            DeployerKind::FluxHelmRelease => Stage::Release(lacking),
            DeployerKind::ArgoApplication if argo::has_helm(&self.held) => Stage::Release(0),
            _ if lacking > 0 => Stage::Waiting(lacking),
            _ => Stage::Ready,
        }
    }

    pub fn run(&self, scope: &Scope) -> Delivery {
        let follow = match self.kind {
            DeployerKind::FluxKustomization => flux::follow_kustomization,
            DeployerKind::FluxHelmRelease => flux::follow_helm_release,
            DeployerKind::ArgoApplication => argo::follow_application,
            DeployerKind::ArgoApplicationSet => argo::follow_application_set,
            DeployerKind::Other => refuse,
        };
        let mut delivery = Delivery::default();
        let outcome = follow(&self.held, scope, &mut delivery);
        delivery.failures.extend(outcome.err());
        for source in &mut delivery.sources {
            source.is_followed = true;
        }
        delivery
    }

    /// That of the objects which it deploys.
    pub fn route_of(&self, delivery: &Delivery) -> Route {
        let mut route = self.route.clone();
        route.cluster = delivery.cluster.clone().or(route.cluster);
        let mut own = vec![self.held.file.to_path_buf()];
        own.extend_from_slice(&delivery.paths);
        // Flux has a folder for each cluster, but one folder of Applications may serve them all.
        if self.kind == DeployerKind::ArgoApplication {
            route
                .paths
                .extend(own.extract_if(.., |it| !self.route.paths.contains(it)));
        }
        route.through.extend(own);
        route
    }

    /// Whether it is among the deployers that led to it, as the root of a cluster often is.
    fn deploys_itself(&self) -> bool {
        self.ancestors.iter().any(|ancestor| {
            kind_of(&ancestor.object) == kind_of(&self.held.object)
                && ancestor.name() == self.held.name()
                && ancestor.may_be_in(self.held.namespace())
                && source_paths(&ancestor.object) == source_paths(&self.held.object)
        })
    }
}

/// The folders that a Flux Kustomization or an Application deploys. Two of one name may be in
/// different clusters, and deploy different things.
fn source_paths(deployer: &Value) -> Vec<PathBuf> {
    let spec = deployer.field("spec");
    let sources = spec.field("sources").items().iter();
    let holders = [spec, spec.field("source")].into_iter().chain(sources);
    let paths = holders.filter_map(|holder| holder.field("path").text());
    paths.map(|path| tidy(Path::new(path))).collect()
}

fn kind_of(object: &Value) -> &str {
    object.field("kind").str()
}

fn refuse(_: &Arc<Held>, _: &Scope, _: &mut Delivery) -> Result<(), Failure> {
    Err(Failure::missing("only Flux and Argo CD are followed"))
}
