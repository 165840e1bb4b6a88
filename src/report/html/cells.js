// One workload on each pool: as cells under the pools' names, or as chips that carry the names.

import { count, make, number } from "./dom.js";
import { reasonsOf } from "./workloads.js";

/** @import { Group } from "./data.js" */
/** @import { Workload } from "./workloads.js" */

/** Each look with its mark. The gravest comes first. */
const MARKS = { severe: "✕", doubtful: "!", runs: "✓", refused: "–", unselected: "·" };

/** @typedef {keyof typeof MARKS} Look */
/** @typedef {{look: Look, mark: string, pool: string, title: string}} Cell */

const MOST_CHIPS = { severe: 8, doubtful: 8, runs: 3, refused: 1, unselected: 1 };

/**
 * @param {Workload} workload
 * @returns {Cell[]}
 */
function cellsOf(workload) {
  /** @type {[Group, number][][]} */
  const sharesByPool = workload.pools.map(() => []);
  for (const group of workload.groups) {
    for (const [at, nodes] of group.pools) sharesByPool[at].push([group, nodes]);
  }
  return workload.pools.map((pool, at) => {
    const eligible = workload.eligible[at];
    const groups = sharesByPool[at].map(([group]) => group);
    const look = lookOf(workload, eligible, groups);
    const isPartial = eligible > 0 && eligible < pool.nodes;
    const percent = Math.floor((100 * eligible) / pool.nodes);
    const lines = [
      `${pool.name}: it can use ${number(eligible)} of ${number(pool.nodes)}`,
      ...sharesByPool[at].map(([group, nodes]) => `${number(nodes)}: ${reasonsOf(group)}`),
    ];
    const mark = isPartial ? `${percent || "<1"}%` : MARKS[look];
    return { look, mark, pool: pool.name, title: lines.join("\n") };
  });
}

/**
 * @param {Workload} workload
 * @param {number} eligible
 * @param {Group[]} groups Those with nodes in the pool.
 * @returns {Look}
 */
function lookOf(workload, eligible, groups) {
  if (groups.some((group) => workload.gaps.includes(group))) {
    return workload.level === "error" ? "severe" : "doubtful";
  }
  if (eligible > 0) return "runs";
  return groups.every((group) => group.verdict === "unselected") ? "unselected" : "refused";
}

/**
 * @param {Cell} cell
 * @param {string} text
 */
function cellView(cell, text) {
  const view = make("span", `cell ${cell.look}`, text);
  view.title = cell.title;
  return view;
}

/** @param {Workload} workload */
export function cellViews(workload) {
  return cellsOf(workload).map((cell) => make("td", "", cellView(cell, cell.mark)));
}

/** @param {Workload} workload */
export function chipsView(workload) {
  const cells = cellsOf(workload);
  const view = make("td", "chips");
  for (const [look, mark] of Object.entries(MARKS)) {
    const alike = cells.filter((cell) => cell.look === look);
    const whole = alike.filter((cell) => cell.mark === mark);
    const partial = alike.filter((cell) => cell.mark !== mark);
    view.append(...chipViews(whole, mark), ...chipViews(partial, "part of"));
  }
  return view;
}

/**
 * A chip for each of these cells of one look or, if they are many, one that counts them.
 * @param {Cell[]} cells
 * @param {string} beforeCount
 */
function chipViews(cells, beforeCount) {
  if (!cells.length || cells.length <= MOST_CHIPS[cells[0].look]) {
    return cells.map((cell) => cellView(cell, `${cell.mark} ${cell.pool}`));
  }
  return [make("span", `cell ${cells[0].look}`, `${beforeCount} ${count(cells.length, "pool")}`)];
}
