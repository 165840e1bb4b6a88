//! Chooses the rules for an object and runs them.

use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::host::{Functions, World};
use super::redact::Secrets;
use super::results::Judged;
use super::{Context, Engine, Outcome, SkippedRule, Subject};
use crate::model::value::{array, object};
use crate::model::{Value, Workloads};
use crate::placement::NodeChange;
use crate::policy::{Requires, Rule};

/// One time-out may be the object's doing. After this many, it is the rule's.
const TIME_OUTS_TO_SUSPEND: u8 = 2;

impl Engine {
    pub fn evaluate(&self, subject: &Subject, context: &Context) -> Outcome {
        self.evaluate_as(
            subject,
            self.config().workloads.is_generated(subject.object),
            context,
        )
    }

    /// For admission, where owner references can be forged: the caller says whether a controller made the object.
    pub fn evaluate_as(&self, subject: &Subject, generated: bool, context: &Context) -> Outcome {
        let workloads = &self.config().workloads;
        let mut outcome = Outcome::default();
        let world = || World::new(&self.catalog, context.inventory, subject);
        let judges = |rule: &Rule, object| {
            !rule.combined && rule.constraint.is_none() && rule.judges(object, workloads, generated)
        };
        self.run(
            &Judged::whole(subject.object),
            |rule| judges(rule, subject.object),
            world,
            context,
            &mut outcome,
        );
        for (path, deployment) in &Workloads::embedded(subject.object) {
            let judged = Judged {
                input: deployment,
                holder: subject.object,
                within: Some(path),
            };
            self.run(
                &judged,
                |rule| !rule.kinds.is_empty() && judges(rule, deployment),
                world,
                context,
                &mut outcome,
            );
        }
        self.run_constraints(subject, context, &mut outcome);
        if subject.file.is_none() {
            // `_loc` speaks of files, and a live object has none.
            let silenced = outcome
                .suppressed
                .iter_mut()
                .map(|suppressed| &mut suppressed.finding);
            outcome
                .findings
                .iter_mut()
                .chain(silenced)
                .for_each(|finding| finding.location = None);
        }
        outcome
    }

    /// Runs the rules that ask what a change to nodes does. `node` stands for the change in findings.
    pub fn evaluate_change(
        &self,
        node: &Value,
        change: &Arc<NodeChange>,
        context: &Context,
    ) -> Outcome {
        let mut outcome = Outcome::default();
        let subject = Subject {
            object: node,
            file: None,
            request: None,
        };
        let world =
            || World::new(&self.catalog, context.inventory, &subject).with_change(change.clone());
        self.run(
            &Judged::whole(node),
            |rule| rule.judges_node_changes,
            world,
            context,
            &mut outcome,
        );
        outcome
    }

    /// Runs the packages that take all objects at once, as `conftest --combine` gives them.
    pub fn evaluate_combined(&self, subjects: &[Subject], context: &Context) -> Outcome {
        let mut sorted: Vec<&Subject> = subjects.iter().collect();
        sorted.sort_by_key(|subject| subject.file.map(|file| file.as_os_str()));
        let input = array(sorted.iter().map(|subject| {
            let path = subject
                .file
                .map(|file| file.to_string_lossy())
                .unwrap_or_default();
            object([
                ("path", Value::from(&*path)),
                ("contents", subject.object.clone()),
            ])
        }));
        let holder = object([
            ("kind", "Combined".into()),
            ("metadata", object([("name", "all".into())])),
        ]);
        let subject = Subject {
            object: &holder,
            file: None,
            request: None,
        };
        let world = || World::new(&self.catalog, context.inventory, &subject);
        let mut outcome = Outcome::default();
        self.run(
            &Judged {
                input: &input,
                holder: &holder,
                within: None,
            },
            |rule| rule.combined,
            world,
            context,
            &mut outcome,
        );
        outcome
    }

    fn run(
        &self,
        judged: &Judged,
        wanted: impl Fn(&Rule) -> bool,
        world: impl Fn() -> World,
        context: &Context,
        outcome: &mut Outcome,
    ) {
        let mut entries: Vec<usize> = Vec::new();
        for (position, rule) in self
            .rules()
            .iter()
            .enumerate()
            .filter(|(_, rule)| wanted(rule))
        {
            match self.reason_to_skip(position, context) {
                Some(reason) => outcome.skipped.push(SkippedRule {
                    rule: rule.id.clone(),
                    reason: reason.to_owned(),
                }),
                None => {
                    entries.extend(&self.catalog.entries_of[position]);
                    outcome.rules_run += 1;
                }
            }
        }
        while !entries.is_empty() {
            let world = world();
            let request = world.request().clone();
            let run = self.program.run(
                judged.input,
                &entries,
                Rc::new(Functions::new(world)),
                self.time_limit,
            );
            let slow = run
                .results
                .iter()
                .find(|(_, result)| result.as_ref().is_err_and(|failure| failure.timed_out));
            match (
                &self.time_outs,
                slow.and_then(|(entry, _)| self.catalog.entries[*entry].rule),
            ) {
                // The other rules still get their turn.
                (Some(_), Some(slow)) => {
                    self.note_time_out(slow);
                    entries.retain(|entry| {
                        self.catalog.entries[*entry].rule != Some(slow)
                            && run.results.iter().all(|(done, _)| done != entry)
                    });
                }
                _ => entries.clear(),
            }
            let secrets = Secrets::of(judged.input, &request);
            outcome
                .prints
                .extend(run.prints.iter().map(|line| secrets.hide(line)));
            judged.absorb(&self.catalog, run.results, &secrets, context.now, outcome);
        }
    }

    pub(super) fn note_time_out(&self, rule: usize) {
        if let Some(time_outs) = &self.time_outs {
            time_outs[rule]
                .fetch_update(Relaxed, Relaxed, |count| count.checked_add(1))
                .ok();
        }
    }

    pub(super) fn reason_to_skip(&self, rule: usize, context: &Context) -> Option<&'static str> {
        if self
            .time_outs
            .as_ref()
            .is_some_and(|counts| counts[rule].load(Relaxed) >= TIME_OUTS_TO_SUSPEND)
        {
            return Some("it kept running out of time");
        }
        match self.rules()[rule].requires? {
            Requires::Nodes => context
                .inventory
                .nodes()
                .nodes()
                .is_empty()
                .then_some("it needs Nodes or pools, and the inventory has none"),
            Requires::CompleteInventory => (!context.inventory.is_complete())
                .then_some("it needs a whole cluster (a snapshot or --live)"),
        }
    }
}
