//! Judges the custom resources whose pods are known without the configuration naming them.
//!
//! A role that was made for the other kinds need not allow these. So what cannot be listed here is
//! named as skipped, and is no error. The workloads that their operators made are judged anyway.

use super::gaps;
use super::judge::Judge;
use super::scope::Scope;
use crate::cluster::{Connection, Filter, Resource};
use crate::engine::Engine;
use crate::report::{Report, Skipped};

const FORBIDDEN: &str = "there is no right to list it, so only what its operator made is judged";

pub struct Operators<'a> {
    pub connection: &'a Connection,
    pub engine: &'a Engine,
    pub scope: &'a Scope,
}

impl Operators<'_> {
    pub async fn judge_all_but(
        &self,
        judged: &[Resource],
        judge: &mut Judge<'_>,
        report: &mut Report,
    ) {
        let kinds = self.engine.optional_judged_kinds();
        if kinds.is_empty() {
            return;
        }
        let discovery = match self.connection.discover(&kinds).await {
            Ok(discovery) => discovery,
            Err(problem) => {
                let unlisted = kinds.into_iter().map(|kind| (kind, problem.clone()));
                report.gaps.kinds.extend(unlisted);
                return report.errors.push(problem);
            }
        };
        for (group, problem) in discovery.unknown {
            gaps::note_group(&group, &problem, report);
            report.skip(Skipped::Kind {
                reason: problem.message,
                kind: format!("*.{group}"),
            });
        }
        judge.only_pods = true;
        for resource in discovery.resources {
            if !judged.contains(&resource) {
                self.list_and_judge(&resource, judge, report).await;
            }
        }
    }

    async fn list_and_judge(
        &self,
        resource: &Resource,
        judge: &mut Judge<'_>,
        report: &mut Report,
    ) {
        let filter = Filter {
            namespace: self.scope.namespace.clone(),
            labels: self.scope.selector.clone(),
            fields: None,
        };
        if let Err(error) = judge.list(self.connection, resource, &filter, report).await {
            let reason = match error.code() {
                Some(403) => FORBIDDEN.to_owned(),
                _ => error.problem(resource, &filter).message,
            };
            let kind = resource.kind.to_string();
            report.skip(Skipped::Kind { reason, kind });
        }
    }
}
