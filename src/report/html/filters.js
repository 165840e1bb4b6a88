// The filters live in the address, as in `#namespace=shop&words=gpu`. The controls and the lists
// both follow it, so they agree after Back, after a reload and at the other end of a link.

import { LEVELS } from "./data.js";
import { byId, count, link, make } from "./dom.js";

/**
 * @typedef {object} Filters
 * @property {string} words
 * @property {string} namespace
 * @property {string} rule
 * @property {string} rows Which workloads the picture has.
 * @property {string} levels Those of the findings, with commas between.
 * @property {string} at The id of the section that a link leads to.
 */

/**
 * What the address leaves out.
 * @type {Filters}
 */
export const DEFAULTS = {
  words: "",
  namespace: "",
  rule: "",
  rows: "notable",
  levels: "error,warning",
  at: "",
};

const FIELDS = /** @type {const} */ (["words", "namespace", "rule", "rows"]);

/** @returns {Filters} */
export function currentFilters() {
  const given = new URLSearchParams(location.hash.slice(1));
  const filters = { ...DEFAULTS, ...Object.fromEntries(given) };
  if (!["notable", "gaps", "all"].includes(filters.rows)) filters.rows = DEFAULTS.rows;
  return filters;
}

/** @param {Partial<Filters>} filters */
export function addressOf(filters) {
  const given = new URLSearchParams(filters);
  for (const [name, value] of Object.entries(DEFAULTS)) {
    if (given.get(name) === value) given.delete(name);
  }
  return `#${given}`;
}

/** @param {Filters} filters */
export function setControls(filters) {
  for (const id of FIELDS) {
    const control = byId(id);
    if (control.value !== filters[id]) control.value = filters[id];
    // A link to an earlier report can name a namespace or a rule that this one lacks.
    if (control.value !== filters[id] && control instanceof HTMLSelectElement) {
      control.append(new Option(filters[id], filters[id], false, true));
    }
  }
  for (const level of LEVELS) {
    byId(level).checked = filters.levels.split(",").includes(level);
  }
}

/**
 * Has each control write itself into the address.
 * @param {() => void} show Called after each change.
 */
export function watchControls(show) {
  for (const id of [...FIELDS, ...LEVELS]) {
    byId(id).addEventListener("input", () => {
      const fields = Object.fromEntries(FIELDS.map((field) => [field, byId(field).value]));
      const levels = LEVELS.filter((level) => byId(level).checked).join(",");
      const address = addressOf({ ...fields, levels });
      // Back undoes a search as a whole, and not letter by letter.
      if (id === "words" && currentFilters().words) history.replaceState(null, "", address);
      else history.pushState(null, "", address);
      show();
    });
  }
}

/** @param {(?string)[]} parts */
export function searchable(parts) {
  return parts.join(" ").toLowerCase();
}

/**
 * The items in the namespace that have all of the words. A fingerprint counts only as a whole.
 * @template {{namespace: ?string, text: string, fingerprint?: string}} T
 * @param {T[]} items
 * @param {Filters} filters
 */
export function searched(items, filters) {
  const words = filters.words.toLowerCase().split(/\s+/);
  return items.filter(
    (item) =>
      (!filters.namespace || item.namespace === filters.namespace) &&
      words.every((word) => item.text.includes(word) || item.fingerprint === word),
  );
}

/**
 * Owns up to matches that a section's own controls keep out of view.
 * @param {number} hidden
 * @param {string} noun
 * @param {Filters} wider The filters that would show them.
 */
export function hiddenNote(hidden, noun, wider) {
  const text = `${count(hidden, `matching ${noun}`)} ${hidden === 1 ? "is" : "are"} hidden. `;
  return make("p", "hidden-matches", text, link("Show all", addressOf(wider)));
}
