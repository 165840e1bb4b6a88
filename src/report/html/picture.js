// The table of workloads by pools. It takes the first layout that fits the window, and never
// scrolls sideways: a gap that is out of view would pass for health.

import { cellViews, chipsView } from "./cells.js";
import { data } from "./data.js";
import { byId, count, make, number, paged, prose } from "./dom.js";
import { hiddenNote, searched } from "./filters.js";
import { poolsInBrief, poolsInFull, reasonsOf, workloadsOf } from "./workloads.js";

/** @import { Group, Pool } from "./data.js" */
/** @import { Filters } from "./filters.js" */
/** @import { Workload } from "./workloads.js" */

/**
 * A column for each pool, with its name written across or upright, or else no columns.
 * @typedef {"across" | "upright" | "chips"} Layout
 */

const ROWS_AT_FIRST = 15;
const GAPS_IN_BRIEF = 3;
const HEADINGS = {
  refused: "Is refused by",
  pending: "Gets a pod that stays Pending on",
  unselected: "Does not select",
};

export const pictures = data.pictures.map(workloadsOf);

/** @type {Layout[]} One for each picture. */
let layouts = [];

/** Chooses each picture's layout for the present width. Returns whether any has changed. */
export function fitPictures() {
  const before = layouts.join();
  layouts = data.pictures.map(({ pools }) => layoutFor(pools));
  return layouts.join() !== before;
}

/**
 * The headings alone decide how wide a table is, so those are tried out.
 * @param {Pool[]} pools
 * @returns {Layout}
 */
function layoutFor(pools) {
  const holder = byId("grids");
  for (const layout of /** @type {const} */ (["across", "upright"])) {
    const trial = make("table", layout, headView(pools, layout));
    holder.append(trial);
    const fits = trial.offsetWidth <= holder.offsetWidth;
    trial.remove();
    if (fits) return layout;
  }
  return "chips";
}

/** @param {Filters} filters */
export function showPictures(filters) {
  const holder = byId("grids");
  holder.replaceChildren();
  let hidden = 0;
  for (const [at, workloads] of pictures.entries()) {
    const matching = searched(workloads, filters);
    const shown = matching.filter((workload) => isWanted(workload, filters.rows));
    hidden += matching.length - shown.length;
    if (shown.length) holder.append(gridView(shown, layouts[at]));
  }
  const isEmpty = !holder.childElementCount;
  if (hidden > 0 && (isEmpty || filters.words.trim())) {
    holder.append(hiddenNote(hidden, "workload", { ...filters, rows: "all", at: "pictures" }));
  } else if (isEmpty) {
    holder.append(make("p", "empty", "No workload matches the filters."));
  }
}

/**
 * @param {Workload} workload
 * @param {string} rows
 */
export function isWanted(workload, rows) {
  return rows === "all" || workload.level !== "" || (rows === "notable" && workload.daemon);
}

/**
 * @param {Workload[]} workloads
 * @param {Layout} layout
 */
function gridView(workloads, layout) {
  const head = layout !== "chips" && headView(workloads[0].pools, layout);
  const body = make("tbody", "");
  const more = paged(body, workloads, ROWS_AT_FIRST, (it) => workloadView(it, layout));
  return make("div", "", make("table", layout, head, body), more);
}

/**
 * @param {Pool[]} pools
 * @param {Layout} layout
 */
function headView(pools, layout) {
  const headings = pools.map(({ name, nodes, declared }) => {
    const size = layout === "upright" ? String(nodes) : count(nodes, "node");
    return make("th", "pool", make("b", "", name), make("span", "", declared ? "pool" : size));
  });
  const why = make("th", "why", "What it misses, and why");
  return make("thead", "", make("tr", "", make("th", "name", "Workload"), ...headings, why));
}

/**
 * @param {Workload} workload
 * @param {Layout} layout
 */
function workloadView(workload, layout) {
  const { object, source, critical, level } = workload;
  const [kind, ...name] = object.split(" ");
  const button = make("button", "", name.join(" "));
  const tag = critical && make("span", "tag", "critical");
  const head = make("th", "name", button, make("small", "", tag, kind, source && ` · ${source}`));
  const cells = layout === "chips" ? [chipsView(workload)] : cellViews(workload);
  const row = make("tr", `workload ${level}`, head, ...cells, whyView(workload));

  button.ariaExpanded = "false";
  row.addEventListener("click", () => {
    const wasOpen = button.ariaExpanded === "true";
    if (wasOpen) row.nextElementSibling?.remove();
    else row.after(detailView(workload, row.childElementCount));
    button.ariaExpanded = String(!wasOpen);
  });
  return row;
}

/** @param {Workload} workload */
function whyView({ pools, gaps, stranded, unmodelled }) {
  const view = make("td", "why", stranded && make("div", "", make("b", "", "It can run nowhere.")));
  for (const gap of gaps.slice(0, GAPS_IN_BRIEF)) {
    const where = make("b", "", poolsInBrief(gap.pools, pools));
    view.append(make("div", "", where, `: ${reasonsOf(gap)}`));
  }
  if (gaps.length > GAPS_IN_BRIEF) {
    view.append(make("div", "faint", `and ${number(gaps.length - GAPS_IN_BRIEF)} more`));
  }
  if (unmodelled.length) {
    view.append(make("div", "faint", `Not taken into account: ${unmodelled.join(", ")}.`));
  }
  return view;
}

/**
 * Every node, under the headings that `explain` has.
 * @param {Workload} workload
 * @param {number} columns
 */
function detailView({ pools, eligible, groups, critical, daemon }, columns) {
  const view = make("td", "", critical && make("p", "", `Critical: ${critical}.`));
  view.setAttribute("colspan", String(columns));
  const usable = [...eligible.entries()].filter(([, nodes]) => nodes > 0);
  if (usable.length) {
    view.append(make("h3", "", "Can run on"), make("div", "group", poolsInFull(usable, pools)));
  }
  const headings = { ...HEADINGS };
  if (daemon) headings.refused = "Gets no pod, and still looks healthy, on";
  for (const [verdict, heading] of Object.entries(headings)) {
    const alike = groups.filter((group) => group.verdict === verdict);
    if (alike.length) view.append(make("h3", "", heading));
    view.append(...alike.map((group) => groupView(group, pools)));
  }
  return make("tr", "detail", view);
}

/**
 * @param {Group} group
 * @param {Pool[]} pools
 */
function groupView(group, pools) {
  const where = poolsInFull(group.pools, pools);
  // A declared pool is its own only member, and is not named twice.
  const names = group.names !== where && make("span", "faint", ` (${group.names})`);
  return make(
    "div",
    "group",
    make("div", "", make("b", "", where), names),
    ...group.reasons.map((reason) => prose("", reason)),
    group.remedies.length > 0 && make("div", "faint", `fix: ${group.remedies.join(", and ")}`),
  );
}
