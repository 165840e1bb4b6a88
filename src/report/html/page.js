// Puts the page together, and keeps it in step with its address and its window.

import { data } from "./data.js";
import { byId, link, make, number, paged } from "./dom.js";
import { addressOf, currentFilters, DEFAULTS, setControls, watchControls } from "./filters.js";
import { showFindings } from "./findings.js";
import { showForecast } from "./forecast.js";
import { fitPictures, isWanted, pictures, showPictures } from "./picture.js";

/** @import { Filters } from "./filters.js" */

const NOTES_AT_FIRST = 10;

/**
 * @param {string} id
 * @param {string[]} notes
 */
function showNotes(id, notes) {
  const section = byId(id);
  const list = make("div", "");
  const more = paged(list, notes, NOTES_AT_FIRST, (text) => make("p", "item", text));
  section.firstElementChild?.append(` (${number(notes.length)})`);
  section.append(list, more);
  section.hidden = !notes.length;
}

/**
 * @param {string} id
 * @param {(?string)[]} values
 */
function offer(id, values) {
  for (const value of [...new Set(values)].sort()) {
    if (value) byId(id).append(new Option(value, value));
  }
}

/**
 * A link to each section, which keeps the filters.
 * @param {Filters} filters
 */
function showLinks(filters) {
  const links = [];
  for (const section of document.querySelectorAll("main > [data-link]:not([hidden])")) {
    const address = addressOf({ ...filters, at: section.id });
    links.push(link(section.getAttribute("data-link") ?? "", address));
  }
  document.querySelector("nav")?.replaceChildren(...links);
}

function show() {
  const filters = currentFilters();
  setControls(filters);
  showLinks(filters);
  if (data.forecast) showForecast(data.forecast, filters);
  showPictures(filters);
  showFindings(filters);
}

/** Shows what the address says, and takes the eye and the keyboard to its section. */
function followAddress() {
  show();
  const section = byId(currentFilters().at);
  if (section?.hasAttribute("data-link")) {
    section.toggleAttribute("open", section instanceof HTMLDetailsElement);
    section.tabIndex = -1;
    section.focus({ preventScroll: true });
    section.scrollIntoView();
  }
}

function start() {
  showNotes("errors", data.errors);
  showNotes("notices", data.notices);
  showNotes("skipped", data.skipped);
  byId("forecast").hidden = !data.forecast;
  byId("pictures").hidden = !pictures.length;
  byId("no-picture").hidden = pictures.length > 0 || !data.checked || !!data.forecast;

  const workloads = pictures.flat();
  const namespaces = [...data.findings, ...workloads].map((item) => item.namespace);
  const rules = data.findings.map((finding) => finding.rule);
  offer("namespace", namespaces);
  offer("rule", rules);
  if (!workloads.some((workload) => isWanted(workload, DEFAULTS.rows))) DEFAULTS.rows = "all";

  watchControls(show);
  // Unlike `hashchange`, this also fires for a link to the address that the page already has.
  addEventListener("popstate", followAddress);
  new ResizeObserver(() => requestAnimationFrame(refit)).observe(byId("grids"));
  fitPictures();
  followAddress();
}

function refit() {
  if (fitPictures()) showPictures(currentFilters());
}

start();
