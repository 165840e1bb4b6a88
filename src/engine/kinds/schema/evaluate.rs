//! Says where each of the three rules runs, and hands it the subject.

use std::time::Instant;

use super::duplicate_key;
use super::invalid_object::InvalidObject;
use super::removed_api::RemovedApi;
use crate::config::Config;
use crate::engine::raw::{RawResults, Selection};
use crate::engine::subject::{Context, Subject};
use crate::policy::EnforcementPoint;

pub enum SchemaRule {
    InvalidObject,
    DuplicateKey,
    RemovedApi,
}

pub struct Evaluator<'a> {
    config: &'a Config,
    subject: Subject<'a>,
    context: &'a Context<'a>,
}

impl<'a> Evaluator<'a> {
    pub fn new(config: &'a Config, subject: Subject<'a>, context: &'a Context<'a>) -> Self {
        Self {
            config,
            subject,
            context,
        }
    }

    pub fn select(&self, rule: &SchemaRule) -> Selection {
        match (rule, self.context.point) {
            (_, EnforcementPoint::Check) | (SchemaRule::RemovedApi, EnforcementPoint::Audit) => {
                Selection::Applies
            }
            _ => Selection::NoMatch("the API server has accepted the object"),
        }
    }

    pub fn evaluate(&self, rule: &SchemaRule, until: Instant) -> RawResults {
        let inventory = self.context.inventory;
        let version = self.config.cluster.version.or(inventory.version());
        match rule {
            SchemaRule::InvalidObject => InvalidObject {
                subject: self.subject,
                inventory,
                workloads: &self.config.workloads,
                version,
                until,
            }
            .evaluate(),
            SchemaRule::DuplicateKey => duplicate_key::evaluate(&self.subject),
            SchemaRule::RemovedApi => RemovedApi {
                object: self.subject.object,
                version,
                running: inventory.version(),
            }
            .evaluate(self.context.point),
        }
    }
}
