//! What is kept of the last audit: its counts by rule, and what it could not check.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use crate::engine::Engine;
use crate::model::Problem;
use crate::model::kinds::{EVERY_KIND, Kind};
use crate::policy::{BY_DRY_RUN, Rule};
use crate::report::Report;

pub struct Audited {
    /// The engine that judged, which need no longer be the one in force.
    pub engine: Weak<Engine>,
    /// Every rule of that engine, by id. Empty if nothing could be audited.
    pub rules: BTreeMap<String, RuleAudit>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RuleAudit {
    /// Its findings of either severity, and those of a dry run.
    pub violations: u64,
    /// Why the rule itself failed, if it did.
    pub first_failure: Option<Problem>,
    /// Why kinds that it judges were not listed. Its counts lack their objects.
    pub unlisted: Vec<Problem>,
}

impl Audited {
    pub fn of(report: &Report, engine: &Arc<Engine>) -> Self {
        let mut audited = Self {
            engine: Arc::downgrade(engine),
            rules: BTreeMap::new(),
        };
        if !report.gaps.is_total {
            audited.count(report, engine);
        }
        audited
    }

    fn count(&mut self, report: &Report, engine: &Engine) {
        for rule in engine.rules() {
            self.rule(&rule.id).unlisted = unlisted(rule, report, engine);
        }
        let dry_runs = report.suppressed.iter().filter(|it| it.by == BY_DRY_RUN);
        for finding in report.findings.iter().chain(dry_runs.map(|it| &it.finding)) {
            self.rule(&finding.rule).violations += 1;
        }
        for error in &report.errors {
            if let Some(id) = &error.rule {
                let rule = self.rule(id);
                rule.first_failure.get_or_insert_with(|| error.clone());
            }
        }
    }

    fn rule(&mut self, id: &str) -> &mut RuleAudit {
        self.rules.entry(id.to_owned()).or_default()
    }
}

fn unlisted(rule: &Rule, report: &Report, engine: &Engine) -> Vec<Problem> {
    let judged = engine.kinds_judged_by(rule);
    let gaps = report.gaps.kinds.iter();
    gaps.filter(|(gap, _)| judged.iter().any(|kind| overlap(kind, gap)))
        .map(|(_, cause)| cause.clone())
        .collect()
}

/// Either may be a wildcard. A gap always has its group.
fn overlap(kind: &Kind, gap: &Kind) -> bool {
    let group = gap.group.as_deref().unwrap_or_default();
    kind.is(&gap.name, group) || (gap.name == EVERY_KIND && kind.is(&kind.name, group))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;
    use crate::engine::{Options, Policies};

    #[test]
    fn a_missing_right_is_laid_to_the_rules_of_its_kind_and_a_failed_audit_counts_nothing() {
        let engine = Engine::load(Policies::default(), Config::default(), &Options::default());
        let engine = Arc::new(engine.unwrap());
        let cause = Problem::new("forbidden");
        for unlisted in ["DaemonSet.apps", "*.apps"] {
            let mut report = Report::new(engine.rules(), engine.config());
            report.errors.push(cause.clone());
            let kinds = &mut report.gaps.kinds;
            kinds.insert(Kind::parse(unlisted), cause.clone());
            let audited = Audited::of(&report, &engine);
            let of_daemon_sets = &audited.rules["daemonset-tolerations"];
            assert_eq!(of_daemon_sets.unlisted, report.errors);
            assert_eq!(audited.rules["node-change-impact"], RuleAudit::default());
            assert!(audited.engine.ptr_eq(&Arc::downgrade(&engine)));
        }
        assert_eq!(Audited::of(&Report::failed(cause), &engine).rules.len(), 0);
    }
}
