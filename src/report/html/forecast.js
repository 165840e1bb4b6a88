// What `whatif` foresees: a title, some tables and the remarks under them.

import { byId, make, number, paged } from "./dom.js";
import { searchable, searched } from "./filters.js";

/** @import { Forecast, ForecastRow, ForecastSection } from "./data.js" */
/** @import { Filters } from "./filters.js" */

const FORECAST_ROWS_AT_FIRST = 30;

/**
 * @param {Forecast} forecast
 * @param {Filters} filters
 */
export function showForecast({ title, sections, remarks }, filters) {
  byId("forecast").replaceChildren(
    make("h2", "", title),
    ...sections.map((section) => sectionView(section, filters)),
    ...remarks.map(({ tone, text }) => make("p", `remark ${tone}`, text)),
  );
}

/** @param {ForecastRow} row */
function searchableRow(row) {
  const text = searchable([...row.cells.map((cell) => cell.text), row.cause]);
  return { ...row, namespace: null, text };
}

/**
 * @param {ForecastSection} section
 * @param {Filters} filters Only the words count, since a row may be about many namespaces.
 */
function sectionView({ heading, columns, rows }, filters) {
  const shown = searched(rows.map(searchableRow), { ...filters, namespace: "" });
  const share = `${number(shown.length)} of ${number(rows.length)} match the search`;
  const note = shown.length < rows.length && make("span", "faint", ` (${share})`);
  const view = make("div", "", make("h3", "", heading, note));
  if (shown.length) {
    const head = make("tr", "", ...columns.map((column) => make("th", "", column)));
    const table = make("table", "", make("thead", "", head));
    const more = paged(table, shown, FORECAST_ROWS_AT_FIRST, (row) => rowView(row, columns));
    view.append(table, more);
  }
  return view;
}

/**
 * @param {ForecastRow} row
 * @param {string[]} columns
 */
function rowView({ cells, cause }, columns) {
  const line = make("tr", "");
  for (const [at, { tone, text }] of cells.entries()) {
    const cell = make("td", tone, text);
    // A narrow window has no room for the table's head, so each cell names its column.
    cell.dataset.column = columns[at];
    line.append(cell);
  }
  const view = make("tbody", "", line);
  if (cause) {
    const why = make("td", "cause", cause);
    why.setAttribute("colspan", String(columns.length));
    view.append(make("tr", "", why));
  }
  return view;
}
