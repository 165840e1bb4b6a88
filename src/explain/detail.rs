//! One workload in full: the nodes that it can use and, for the rest, what is in the way and the least change.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use super::{Explanation, Group, Survey, Target, tally};
use crate::model::Identity;
use crate::model::text::{count, some_of};
use crate::placement::{NodeIndex, NodeSet};
use crate::report::Style;
use crate::report::paint::{ADVICE, Ansi, BAD, BOLD, DOUBTFUL, FAINT, GOOD, PLAIN};

/// Under each heading, unless all are asked for.
const GROUPS_SHOWN: usize = 8;
/// With more groups than this, the taints and sizes of nodes that a workload does not want would bury the rest.
const UNSELECTED_IN_FULL: usize = 3;

impl Survey<'_> {
    /// With `style.verbose`, every group and every node is listed.
    pub fn write_each(&self, style: Style, out: &mut dyn Write) -> io::Result<()> {
        let index = self.index();
        let pools = index.nodes().iter().map(|node| node.group()).collect();
        let page = Page {
            index,
            style,
            pools,
            digits: index.nodes().len().to_string().len() + 2,
        };
        for (number, target) in self.targets.iter().enumerate() {
            let gap = if number == 0 { "" } else { "\n" };
            let lines = page.workload(target, &self.explain(target), || self.unselected(target));
            writeln!(out, "{gap}{}", lines.join("\n"))?;
        }
        Ok(())
    }
}

struct Page<'a> {
    index: &'a NodeIndex,
    style: Style,
    /// Of each node.
    pools: Vec<String>,
    /// The width of the column of counts.
    digits: usize,
}

impl Page<'_> {
    fn workload(
        &self,
        target: &Target,
        explanation: &Explanation,
        in_brief: impl Fn() -> Vec<Group>,
    ) -> Vec<String> {
        let mut running = explanation.nodes.clone();
        explanation
            .pending
            .iter()
            .for_each(|group| running.difference_with(&group.nodes));
        let (unselected, refused): (Vec<_>, Vec<_>) = explanation
            .refused
            .iter()
            .partition(|it| it.is_unselected());
        let has_gap = explanation.daemon && !(refused.is_empty() && explanation.pending.is_empty());

        let file = target
            .file
            .as_ref()
            .map(|file| format!(" ({})", file.display()))
            .unwrap_or_default();
        let verdict = self.share(&running);
        let mood = match () {
            () if running.is_clear() => BAD,
            () if has_gap => DOUBTFUL,
            () => GOOD,
        };
        let mut lines = vec![format!(
            "{}{} {}",
            self.style
                .paint(BOLD, &Identity::of(&target.workload).to_string()),
            self.style.paint(FAINT, &file),
            self.style.paint(mood.bold(), &verdict)
        )];
        let mut section = |ansi: Ansi, heading: &str, body: Vec<String>| {
            if !body.is_empty() {
                lines.extend([String::new(), self.style.paint(ansi.bold(), heading)]);
                lines.extend(body);
            }
        };
        section(GOOD, "Can run on", self.by_pool(&running));
        section(
            BAD,
            "Gets a pod that stays Pending on",
            self.groups(explanation.pending.iter().collect()),
        );
        section(
            DOUBTFUL,
            "Is let in and then evicted from",
            self.groups(explanation.evicted.iter().collect()),
        );
        let heading = if explanation.daemon {
            "Gets no pod, and still looks healthy, on"
        } else {
            "Is refused by"
        };
        section(
            if has_gap || running.is_clear() {
                BAD
            } else {
                PLAIN
            },
            heading,
            self.groups(refused),
        );
        let brief = (!self.style.verbose && unselected.len() > UNSELECTED_IN_FULL).then(in_brief);
        match brief.filter(|brief| brief.len() < unselected.len()) {
            Some(brief) => {
                let heading = "Does not select (-o wide adds their other objections)";
                section(PLAIN, heading, self.groups(brief.iter().collect()));
            }
            None => section(PLAIN, "Does not select", self.groups(unselected)),
        }
        if !explanation.unmodelled.is_empty() {
            let note = format!(
                "It also depends on what this answer leaves out: {}.",
                explanation.unmodelled.join(", ")
            );
            lines.extend([String::new(), self.style.paint(DOUBTFUL, &note)]);
        }
        lines
    }

    /// `can run on 3 of 5 nodes and 0 of 1 pool`.
    fn share(&self, running: &NodeSet) -> String {
        let all = self.index.all();
        let ((nodes, pools), (all_nodes, all_pools)) = (
            self.index.nodes_and_pools(running),
            self.index.nodes_and_pools(&all),
        );
        let parts = [(nodes, all_nodes, "node"), (pools, all_pools, "pool")]
            .into_iter()
            .filter(|part| part.1 > 0);
        let parts: Vec<_> = parts
            .map(|(some, all, noun)| format!("{some} of {}", count(all, noun)))
            .collect();
        format!("can run on {}", parts.join(" and "))
    }

    fn split(&self, nodes: &NodeSet) -> Vec<(&str, Vec<&str>)> {
        let mut pools = BTreeMap::<&str, Vec<&str>>::new();
        nodes.ones().for_each(|node| {
            pools
                .entry(&self.pools[node])
                .or_default()
                .push(&self.index.nodes()[node].name)
        });
        let mut pools: Vec<_> = pools.into_iter().collect();
        pools.sort_by_key(|(_, names)| Reverse(names.len()));
        pools
    }

    fn by_pool(&self, nodes: &NodeSet) -> Vec<String> {
        let pools = self.split(nodes);
        let (shown, rest) = self.first(&pools);
        let mut lines: Vec<_> = shown
            .iter()
            .map(|(pool, names)| self.nodes(pool, names))
            .collect();
        if !rest.is_empty() {
            let nodes = rest.iter().map(|(_, names)| names.len()).sum();
            lines.push(self.counted(
                nodes,
                FAINT,
                &format!("in {}; -o wide lists them", count(rest.len(), "more pool")),
            ));
        }
        lines
    }

    fn groups(&self, mut groups: Vec<&Group>) -> Vec<String> {
        groups.sort_by_cached_key(|group| {
            (group.objections.len(), Reverse(group.nodes.count_ones(..)))
        });
        let (shown, rest) = self.first(&groups);
        let (mut lines, indent) = (Vec::new(), " ".repeat(self.digits + 2));
        for group in shown {
            let pools = self.split(&group.nodes);
            let names: Vec<_> = self.index.names(&group.nodes).collect();
            lines.push(self.nodes(
                &some_of(pools.iter().map(|(pool, _)| pool), pools.len()),
                &names,
            ));
            for objection in &group.objections {
                let found = objection
                    .found
                    .as_ref()
                    .map(|found| format!(" (found {found})"))
                    .unwrap_or_default();
                let (reason, found) = (
                    self.style.paint(PLAIN, &objection.reason),
                    self.style.paint(FAINT, &found),
                );
                lines.push(format!("{indent}{reason}{found}"));
            }
            for (number, objection) in group.objections.iter().enumerate() {
                let remedy = format!(
                    "{} {}",
                    if number == 0 { "fix:" } else { " and" },
                    objection.remedy
                );
                lines.push(format!("{indent}{}", self.style.paint(ADVICE, &remedy)));
            }
        }
        if !rest.is_empty() {
            let mut nodes = self.index.none();
            rest.iter().for_each(|group| nodes.union_with(&group.nodes));
            let more = format!(
                "... and {} in {}; -o wide lists them",
                tally(self.index, &nodes),
                count(rest.len(), "more group")
            );
            lines.push(format!("{indent}{}", self.style.paint(FAINT, &more)));
        }
        lines
    }

    fn first<'a, T>(&self, all: &'a [T]) -> (&'a [T], &'a [T]) {
        all.split_at(if self.style.verbose {
            all.len()
        } else {
            all.len().min(GROUPS_SHOWN)
        })
    }

    fn nodes(&self, pools: &str, names: &[&str]) -> String {
        let listed = if self.style.verbose {
            names.join(", ")
        } else {
            some_of(names, names.len())
        };
        let heading = self.counted(names.len(), BOLD, pools);
        // A declared pool is its own only member.
        if listed == pools {
            heading
        } else {
            format!("{heading}  {}", self.style.paint(FAINT, &listed))
        }
    }

    fn counted(&self, number: usize, ansi: Ansi, text: &str) -> String {
        self.style
            .paint(ansi, &format!("{number:>0$}  {text}", self.digits))
    }
}
