// What a picture's rows come to: which workloads have a gap, how grave it is, and why.

import { rank } from "./data.js";
import { count, number } from "./dom.js";
import { searchable } from "./filters.js";

/** @import { Group, Picture, Pool, Row } from "./data.js" */

/**
 * @typedef {object} Placement
 * @property {Pool[]} pools
 * @property {number[]} eligible How many nodes of each pool the workload can use.
 * @property {Group[]} groups All the other nodes.
 * @property {boolean} stranded It can use no node at all.
 * @property {Group[]} gaps The groups that are a fault.
 * @property {string} level That of the gaps, or empty if there are none.
 * @property {string} text What a search looks through.
 */

/** @typedef {Row & Placement} Workload */

const POOLS_NAMED = 3;

/**
 * The gravest come first, and among equals critical DaemonSets and then other DaemonSets.
 * @param {Picture} picture
 */
export function workloadsOf(picture) {
  const workloads = picture.rows.map((row) => workloadOf(row, picture));
  return workloads.sort((a, b) => rank(a) - rank(b) || importance(b) - importance(a));
}

/** @param {Row} row */
function importance(row) {
  return Number(row.daemon) + Number(row.critical !== null);
}

/**
 * @param {Row} row
 * @param {Picture} picture
 * @returns {Workload}
 */
function workloadOf(row, picture) {
  const { pools } = picture;
  const pattern = picture.patterns[row.pattern];
  const groups = pattern.groups.map((at) => picture.groups[at]);
  const stranded = pattern.eligible.every((nodes) => nodes === 0);
  const refusals = groups.filter((group) => group.verdict !== "unselected");

  // Taints are there to keep Deployments off a pool, so a refusal alone is no gap for them.
  let gaps = row.daemon || stranded ? refusals : [];
  if (stranded && !gaps.length) gaps = groups;
  let level = "";
  if (gaps.length) level = row.daemon && !row.critical ? "warning" : "error";

  const gapWords = gaps.flatMap((gap) => [
    gap.names,
    ...gap.reasons,
    ...gap.pools.map(([at]) => pools[at].name),
  ]);
  const text = searchable([row.object, row.source, ...gapWords]);
  return { ...row, pools, eligible: pattern.eligible, groups, stranded, gaps, level, text };
}

/**
 * Reads like `gpu, 1 of 2 in web`.
 * @param {[pool: number, nodes: number][]} shares
 * @param {Pool[]} pools
 */
export function poolsInFull(shares, pools) {
  const parts = shares.map(([at, nodes]) => {
    const pool = pools[at];
    if (nodes === pool.nodes) return pool.name;
    return `${number(nodes)} of ${number(pool.nodes)} in ${pool.name}`;
  });
  return parts.join(", ");
}

/**
 * @param {[pool: number, nodes: number][]} shares
 * @param {Pool[]} pools
 */
export function poolsInBrief(shares, pools) {
  if (shares.length <= POOLS_NAMED) return poolsInFull(shares, pools);
  const isWhole = shares.every(([at, nodes]) => nodes === pools[at].nodes);
  if (isWhole) return count(shares.length, "pool");
  const total = shares.reduce((sum, [, nodes]) => sum + nodes, 0);
  return `${count(total, "node")} in ${count(shares.length, "pool")}`;
}

/** @param {Group} group */
export function reasonsOf(group) {
  const reasons = group.reasons.join("; ");
  return group.verdict === "pending" ? `its pod stays Pending: ${reasons}` : reasons;
}
