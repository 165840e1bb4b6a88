//! The list of findings: getting there, reading one, and what an empty list says.

use super::{critical, lost_deployment, node, open, open_objects, stream};
use crate::support::Project;

const CNI: &str = "\
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: cni}
spec:
  template:
    spec:
      priorityClassName: system-node-critical
      containers: [{name: cni, image: cni}]
";

const TEAM_RULE: &str = r#"# METADATA
# title: Each object has a team
# description: |
#   Without `team`, nobody
#   is paged.
#
#   Ask in the platform channel.
package team

deny contains {"msg": "has no team", "fix": [{
    "op": "set",
    "path": ["metadata", "annotations", "example.com/team"],
    "value": "the platform team of the second floor, or else whoever is on call this week",
}]}
"#;

#[test]
fn the_keyboard_keeps_its_place_when_more_is_shown() {
    let lost = (0..60).map(lost_deployment);
    let (_project, mut page) = open_objects(lost.chain([node("a", "web", None)]));
    page.press_enter("#findings .more");
    assert_eq!(page.texts(".finding").len(), 60);
    assert!(page.has_focus(".finding:nth-child(51) summary"));
    page.press_enter("#grids .more");
    assert!(page.has_focus(".workload:nth-child(16) button"));
}

#[test]
fn a_link_at_the_top_leads_to_the_findings_and_keeps_the_filters() {
    let lost = (0..60).map(lost_deployment);
    let (_project, mut page) = open_objects(lost.chain([node("a", "web", None)]));
    page.resize(390);
    page.fill("#namespace", "shop");
    let top = "Math.round(document.querySelector('#findings').getBoundingClientRect().top)";
    for _ in 0..2 {
        page.evaluate("scrollTo(0, 0)");
        assert!(page.evaluate(top).as_i64() > Some(800));
        page.press_enter("nav a[href$=findings]");
        assert_eq!(page.evaluate(top), 14);
        assert!(page.has_focus("#findings"));
    }
    assert_eq!(page.value("#namespace"), "shop");
}

#[test]
fn a_finding_has_a_link_of_its_own() {
    let lost = (0..3).map(lost_deployment);
    let (_project, mut page) = open_objects(lost.chain([node("a", "web", None)]));
    page.click(".finding:nth-child(2) a");
    let address = page.address();
    page.load(&address);
    assert_eq!(page.texts(".finding .subject b"), ["Deployment shop/app-1"]);
    assert_eq!(page.texts(".advice a"), ["Link to this finding"]);
}

#[test]
fn a_finding_explains_its_rule_and_says_what_is_missing() {
    let project = Project::new(&[("cni.yaml", CNI), ("policy/team.rego", TEAM_RULE)]);
    let mut page = open(&project, "cni.yaml -p policy");
    page.fill("#rule", "daemonset-tolerations");
    page.click(".finding summary");
    assert_eq!(
        page.texts(".missing"),
        ["DaemonSet cni has no tolerations here"]
    );
    let explanation = &page.texts(".rule p")[0];
    assert!(explanation.starts_with("The DaemonSet controller leaves a node out of its count"));
    assert!(explanation.ends_with("moorline rules daemonset-tolerations says more."));

    page.fill("#rule", "team");
    page.click(".finding summary");
    assert_eq!(
        page.texts(".rule > *"),
        [
            "Rule: Each object has a team",
            "Without team, nobody is paged.",
            "Ask in the platform channel."
        ]
    );
}

#[test]
fn the_yaml_of_a_fix_scrolls_and_does_not_wrap() {
    let project = Project::new(&[("cni.yaml", CNI), ("policy/team.rego", TEAM_RULE)]);
    let mut page = open(&project, "cni.yaml -p policy --no-builtin");
    page.resize(390);
    page.click(".finding summary");
    let lines_drawn = "{
        const range = new Range();
        range.selectNodeContents([...document.querySelectorAll('.advice pre')].at(-1));
        new Set([...range.getClientRects()].map(line => line.top)).size
    }";
    let yaml = page.texts(".advice pre").pop().unwrap();
    assert!(yaml.contains("on call this week"), "{yaml}");
    assert_eq!(page.evaluate(lines_drawn), yaml.lines().count());
    assert!(page.shows_whole("#findings"));
}

#[test]
fn only_a_run_that_checked_everything_says_no_findings() {
    let mut clean = critical("cni");
    clean["spec"]["template"]["spec"]["tolerations"] = serde_json::json!([{"operator": "Exists"}]);
    let project = Project::new(&[
        ("clean.json", &stream([clean])),
        ("broken.yaml", "apiVersion: [\n"),
        ("empty.yaml", ""),
        (
            "other.yaml",
            "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}",
        ),
    ]);
    let nothing = "Nothing was checked, so this is no pass.";
    let mut page = open(&project, "clean.json");
    let address = page.address();
    for (files, said) in [
        ("clean.json", "No findings."),
        (
            "clean.json broken.yaml",
            "No findings in what could be checked.",
        ),
        ("broken.yaml", nothing),
        ("empty.yaml", nothing),
        ("other.yaml", nothing),
        ("clean.json -p gone", nothing),
    ] {
        project.run(&format!(
            "check {files} --rule daemonset-tolerations -o html=report.html"
        ));
        page.load(&address);
        assert_eq!(page.texts("#finding-list"), [said], "{files}");
        let verdict = page.texts("#verdict").remove(0);
        assert_eq!(
            verdict == "Nothing was checked.",
            said == nothing,
            "{verdict}"
        );
    }
}
