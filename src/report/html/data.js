// The report, as `data.rs` writes it.

import { byId } from "./dom.js";

/**
 * @typedef {object} Finding
 * @property {string} level
 * @property {string} rule
 * @property {string} fingerprint
 * @property {string} object
 * @property {?string} namespace
 * @property {string} message
 * @property {?string} place
 * @property {?string} field
 * @property {?string} excerpt
 * @property {?string} missing
 * @property {?string} help
 * @property {[heading: string, yaml: string][]} remedies
 * @property {?string} suppressed
 */

/**
 * @typedef {object} Group Nodes that a workload cannot use, all for the same reasons.
 * @property {"refused" | "pending" | "unselected"} verdict
 * @property {[pool: number, nodes: number][]} pools
 * @property {string} names
 * @property {string[]} reasons
 * @property {string[]} remedies
 */

/**
 * @typedef {object} Row
 * @property {string} object
 * @property {?string} namespace
 * @property {?string} source
 * @property {?string} critical
 * @property {string[]} unmodelled
 * @property {boolean} daemon
 * @property {number} pattern
 */

/** @typedef {{name: string, nodes: number, declared: boolean}} Pool */

/**
 * @typedef {object} Picture
 * @property {Pool[]} pools
 * @property {Group[]} groups
 * @property {{eligible: number[], groups: number[]}[]} patterns
 * @property {Row[]} rows
 */

/** @typedef {{tone: string, text: string}} Painted */
/** @typedef {{cells: Painted[], cause: ?string}} ForecastRow */
/** @typedef {{heading: string, columns: string[], rows: ForecastRow[]}} ForecastSection */
/** @typedef {{title: string, sections: ForecastSection[], remarks: Painted[]}} Forecast */

/**
 * @typedef {object} Data
 * @property {boolean} checked
 * @property {?Forecast} forecast
 * @property {Finding[]} findings
 * @property {Record<string, {title: string, explanation: string[]}>} rules
 * @property {Picture[]} pictures
 * @property {string[]} errors
 * @property {string[]} notices
 * @property {string[]} skipped
 */

/** @type {Data} */
export const data = JSON.parse(byId("data").textContent ?? "");

/** The gravest comes first. */
export const LEVELS = ["error", "warning", "suppressed"];

/** @param {{level: string}} item One with no level comes last. */
export function rank(item) {
  return item.level ? LEVELS.indexOf(item.level) : LEVELS.length;
}
