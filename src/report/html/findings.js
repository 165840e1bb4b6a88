// The list of findings. Each opens to show its place, its remedies and why its rule matters.

import { data, LEVELS, rank } from "./data.js";
import { byId, link, make, number, paged, prose } from "./dom.js";
import { addressOf, hiddenNote, searchable, searched } from "./filters.js";

/** @import { Finding } from "./data.js" */
/** @import { Filters } from "./filters.js" */

const FINDINGS_AT_FIRST = 50;

const findings = data.findings.map(withText).sort((a, b) => rank(a) - rank(b));

/** @param {Finding} finding */
function withText(finding) {
  const { object, rule, place, message, field, help, suppressed } = finding;
  return { ...finding, text: searchable([object, rule, place, message, field, help, suppressed]) };
}

/** @param {Filters} filters */
export function showFindings(filters) {
  const matching = searched(findings, filters);
  const ofRule = matching.filter((finding) => !filters.rule || finding.rule === filters.rule);
  for (const level of LEVELS) {
    const ofLevel = ofRule.filter((finding) => finding.level === level);
    byId(level).nextElementSibling?.replaceChildren(number(ofLevel.length));
  }
  const levels = filters.levels.split(",");
  const shown = ofRule.filter((finding) => levels.includes(finding.level));

  const list = make("div", "");
  const more = paged(list, shown, FINDINGS_AT_FIRST, (finding) => findingView(finding, filters));
  const holder = byId("finding-list");
  holder.replaceChildren(list, more);
  const hidden = matching.length - shown.length;
  if (hidden > 0 && filters.words.trim()) {
    const wider = { ...filters, rule: "", levels: LEVELS.join(","), at: "findings" };
    holder.append(hiddenNote(hidden, "finding", wider));
  } else if (!shown.length) {
    holder.append(make("p", "empty", whyNoFindings(filters)));
  }
}

/** @param {Filters} filters */
function whyNoFindings(filters) {
  if (!data.checked) return "Nothing was checked, so this is no pass.";
  const isFiltered = filters.words || filters.namespace || filters.rule;
  if (findings.some((finding) => isFiltered || !finding.suppressed)) {
    return "No finding matches the filters.";
  }
  const but = findings.length ? " but suppressed ones" : "";
  return data.errors.length ? `No findings${but} in what could be checked.` : `No findings${but}.`;
}

/**
 * @param {Finding} finding
 * @param {Filters} filters
 */
function findingView(finding, filters) {
  const { level, rule, object, message, place } = finding;
  const summary = make(
    "summary",
    "",
    make("span", "level", level),
    make("span", "subject", make("b", "", object), place && make("code", "faint", place)),
    make("code", "faint", rule),
    make("span", "message", message),
  );
  const view = make("details", `finding ${level}`, summary, adviceView(finding));
  view.toggleAttribute("open", filters.words === finding.fingerprint);
  return view;
}

/** @param {Finding} finding */
function adviceView(finding) {
  const { level, fingerprint, field, excerpt, missing, help, remedies, suppressed } = finding;
  const source = make(
    "div",
    "",
    make("code", "faint", field),
    excerpt && make("pre", "", excerpt),
    missing && prose("missing", missing),
  );
  const levels = suppressed ? { levels: level } : {};
  const address = addressOf({ words: fingerprint, ...levels, at: "findings" });
  return make(
    "div",
    "advice",
    suppressed && make("p", "", suppressed),
    field && source,
    help && prose("", help),
    ...remedies.map(remedyView),
    ruleView(finding.rule),
    make("p", "", link("Link to this finding", address)),
  );
}

/** @param {[heading: string, yaml: string]} remedy */
function remedyView([heading, yaml]) {
  return make("div", "", make("b", "", heading), yaml && make("pre", "", yaml));
}

/** @param {string} id */
function ruleView(id) {
  const rule = data.rules[id];
  if (!rule?.title && !rule?.explanation?.length) return null;
  const paragraphs = rule.explanation.map((text) => prose("", text));
  return make("div", "rule", make("b", "", `Rule: ${rule.title || id}`), ...paragraphs);
}
