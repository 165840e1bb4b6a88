//! Whether a workload's pods would be created at all. The rule `pod-security` is asked, so that an
//! explanation never disagrees with a finding.

use rayon::prelude::*;

use super::survey::{Derivation, Survey, Workload};
use crate::config::Config;
use crate::engine::{Context, EnforcementPoint, Engine, Options, Outcome, Policies, Subject};
use crate::model::{Fields, Problem, Severity};

const RULE: &str = "pod-security";
const ENFORCE: &str = "pod-security.kubernetes.io/enforce";

impl Survey<'_> {
    /// Notes why Pod Security would refuse each workload's pods. It loads an engine, which needs a
    /// `config` of its own. `is_cluster_whole` says that the cluster's workloads were kept with all
    /// of their fields.
    pub fn judge_pod_security(
        &mut self,
        config: Config,
        is_cluster_whole: bool,
    ) -> Result<(), Vec<Problem>> {
        let mut asked = Vec::new();
        for position in 0..self.workloads.len() {
            if !self.faces_a_level(&self.workloads[position]) {
                continue;
            }
            if is_cluster_whole || self.workloads[position].file.is_some() {
                asked.push(position);
            } else {
                self.workloads[position].refusals = None;
            }
        }
        if asked.is_empty() {
            return Ok(());
        }
        let engine = load(config)?;
        let outcomes: Vec<Outcome> = asked
            .par_iter()
            .map(|position| judge(&engine, &self.workloads[*position]))
            .collect();
        for (position, mut outcome) in asked.into_iter().zip(outcomes) {
            self.errors.extend(outcome.errors);
            outcome.findings.retain(|it| it.severity == Severity::Error);
            let messages = outcome.findings.into_iter().map(|it| it.message);
            self.workloads[position].refusals = Some(messages.collect());
        }
        Ok(())
    }

    /// A Pod of the cluster has been admitted already.
    fn faces_a_level(&self, workload: &Workload) -> bool {
        let identity = workload.identity();
        let placer = self.placer(workload);
        let namespace = placer.namespace(identity.namespace_or_default());
        let level = namespace.at(&["metadata", "labels", ENFORCE]).str();
        !matches!(level, "" | "privileged") && (identity.kind != "Pod" || workload.file.is_some())
    }
}

/// A floor or a severity in the configuration is nothing to the API server. An exception counts,
/// since it is how a user says that the server exempts a workload.
fn load(mut config: Config) -> Result<Engine, Vec<Problem>> {
    config.rules.clear();
    config.exceptions.keep_only_rule(RULE);
    let options = Options {
        rules: vec![RULE.to_owned()],
        ..Options::default()
    };
    Engine::load(Policies::default(), config, &options)
}

fn judge(engine: &Engine, workload: &Workload) -> Outcome {
    let subject = Subject {
        file: workload.file.as_ref(),
        ..Subject::new(workload.written())
    };
    let context = Context::new(&workload.inventory, EnforcementPoint::Check);
    let mut outcome = engine.evaluate(&subject, &context);
    if let Some(Derivation { derived, .. }) = &workload.derivation {
        let findings = &mut outcome.findings;
        findings.retain(|finding| derived.path_in_workload(&finding.path).is_some());
    }
    outcome
}
