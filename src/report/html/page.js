/**
 * What html.rs writes.
 * @typedef {{level: string, rule: string, title: ?string, object: string, namespace: ?string, message: string,
 *   place: ?string, field: ?string, excerpt: ?string, help: ?string, remedies: [string, string][],
 *   suppressed: ?string}} Finding
 * @typedef {{name: string, nodes: number, declared: boolean}} Pool
 * @typedef {[eligible: number, reason: number, byChoice: boolean]} Cell
 * @typedef {{object: string, namespace: ?string, source: ?string, critical: ?string, daemon: boolean,
 *   pattern: number}} Row
 * @typedef {{pools: Pool[], reasons: string[], patterns: Cell[][], rows: Row[]}} Picture
 * @typedef {{findings: Finding[], pictures: Picture[], errors: string[], notices: string[], skipped: string[]}} Data
 *
 * A row, with how bad its gaps are and the text that the filter searches.
 * @typedef {Row & {cells: Cell[], stranded: boolean, level: string, text: string}} Workload
 */

const LEVELS = ["error", "warning", "suppressed"];
const MOST_WIDE_COLUMNS = 8;
const MOST_COLUMNS_IN_VIEW = 16;

/** @param {string} id */
const control = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
/** @param {number} value */
const number = (value) => value.toLocaleString("en");
/** @param {(?string)[]} parts */
const searchable = (parts) => parts.join(" ").toLowerCase();
/** @param {{level: string}} item */
const rank = (item) => (item.level ? LEVELS.indexOf(item.level) : LEVELS.length);

/**
 * Strings become text nodes, so nothing in the report is ever parsed as markup.
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string | null | false)} children
 */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  for (const child of children) if (child) element.append(child);
  return element;
}

/**
 * Shows the first items, and gives a button for more, so that the page is as quick with 20,000 as with 20.
 * @template T
 * @param {HTMLElement} holder
 * @param {T[]} items
 * @param {number} first
 * @param {(item: T) => Node} render
 */
function paged(holder, items, first, render) {
  const more = make("button", "more");
  let shown = 0;
  /** @param {number} count */
  const show = (count) => {
    holder.append(...items.slice(shown, shown + count).map(render));
    shown += count;
    more.hidden = shown >= items.length;
    more.textContent = `Show more (${number(items.length - shown)} left)`;
  };
  more.addEventListener("click", () => show(200));
  show(first);
  return more;
}

/** @param {Finding} finding */
function findingView(finding) {
  const { level, rule, title, object, message, place, field, excerpt, help, remedies, suppressed } = finding;
  const subject = make("span", "subject", make("b", "", object), place && make("code", "faint", place));
  const summary = make("summary", "", make("span", "level", level), subject, make("code", "faint", rule));
  summary.append(make("span", "message", message));
  const advice = make(
    "div",
    "advice",
    suppressed && make("p", "", suppressed),
    field && make("div", "", make("code", "faint", field), excerpt && make("pre", "", excerpt)),
    help && make("p", "", help),
    ...remedies.map(([heading, yaml]) => make("div", "", make("b", "", heading), yaml && make("pre", "", yaml))),
    title && make("p", "faint", `Rule: ${title}`),
  );
  return make("details", `finding ${level}`, summary, advice);
}

/** @param {Cell} cell @param {Picture} picture */
const isRefused = ([, reason, byChoice], picture) => picture.reasons[reason] !== "" && !byChoice;

/**
 * Taints are there to keep Deployments off a pool, so only a DaemonSet, or a workload with no node, has a gap.
 * @param {Picture} picture
 * @returns {Workload[]}
 */
function workloadsOf(picture) {
  const workloads = picture.rows.map((row) => {
    const cells = picture.patterns[row.pattern];
    const stranded = !row.daemon && cells.every(([eligible]) => eligible === 0);
    const misses = row.daemon && cells.some((cell) => isRefused(cell, picture));
    const level = stranded || (misses && row.critical) ? "error" : misses ? "warning" : "";
    const gaps = level ? reasonsOf(cells, picture, true).flat(2) : [];
    return { ...row, cells, stranded, level, text: searchable([row.object, row.source, ...gaps]) };
  });
  /** @param {Workload} it */
  const weight = (it) => rank(it) * 4 + (it.critical ? 0 : it.daemon ? 1 : 2);
  return workloads.sort((a, b) => weight(a) - weight(b));
}

/**
 * Each reason with the pools that it applies to.
 * @param {Cell[]} cells
 * @param {Picture} picture
 * @param {boolean} refused Those that turn the workload away, or else those that it chose.
 */
function reasonsOf(cells, picture, refused) {
  /** @type {Map<string, string[]>} */
  const pools = new Map();
  cells.forEach((cell, column) => {
    const [reason, { name, nodes }] = [picture.reasons[cell[1]], picture.pools[column]];
    if (reason && isRefused(cell, picture) === refused) {
      const part = cell[0] > 0 ? `${number(nodes - cell[0])} of ${number(nodes)} in ${name}` : name;
      pools.set(reason, [...(pools.get(reason) ?? []), part]);
    }
  });
  return [...pools];
}

/** @param {Workload} workload @param {Picture} picture @param {number} column */
function cellView(workload, picture, column) {
  const [cell, pool] = [workload.cells[column], picture.pools[column]];
  const [eligible, reason] = [cell[0], picture.reasons[cell[1]]];
  let [look, mark] = eligible > 0 ? ["runs", "✓"] : ["unselected", "·"];
  if (isRefused(cell, picture)) {
    if (workload.level === "error") [look, mark] = ["severe", "✕"];
    else if (workload.level) [look, mark] = ["doubtful", "!"];
    else if (eligible === 0) [look, mark] = ["refused", "–"];
  }
  if (eligible > 0 && eligible < pool.nodes) mark = `${Math.floor((100 * eligible) / pool.nodes) || "<1"}%`;
  const view = make("span", `cell ${look}`, mark);
  view.title = `${pool.name}: ${number(eligible)} of ${number(pool.nodes)}${reason && `; ${reason}`}`;
  return make("td", "", view);
}

/** @param {Workload} workload @param {Picture} picture @param {number[]} columns */
function workloadView(workload, picture, columns) {
  const { object, source, critical, cells, stranded, level } = workload;
  const [kind, ...name] = object.split(" ");
  const button = make("button", "", name.join(" "));
  const tag = critical && make("span", "tag", "critical");
  const head = make("th", "name", button, make("small", "", tag, kind, source && ` · ${source}`));
  const [refusals, choices] = [reasonsOf(cells, picture, true), reasonsOf(cells, picture, false)];
  /** @param {[string, string[]]} cause */
  const line = ([reason, pools]) => make("div", "", make("b", "", pools.join(", ")), `: ${reason}`);
  /** @param {[string, string[]]} cause @returns {[string, string[]]} */
  const brief = ([reason, pools]) => [reason, pools.length > 3 ? [`${pools.length} pools`] : pools];
  const causes = refusals.length || !stranded ? refusals : choices;
  const why = make("td", "why", ...(level ? causes.slice(0, 2).map(brief).map(line) : []));
  if (level && causes.length > 2) why.append(make("div", "faint", `and ${causes.length - 2} more`));
  if (stranded) why.prepend(make("span", "faint", "No node can take it."));

  const row = make("tr", `workload ${level}`, head, ...columns.map((at) => cellView(workload, picture, at)), why);
  const all = [...refusals, ...choices].map(line);
  const detail = make("td", "", critical && `Critical: ${critical}.`, ...all, !all.length && " It can use every node.");
  detail.setAttribute("colspan", String(cells.length + 2));
  const detailRow = make("tr", "detail", detail);
  button.ariaExpanded = "false";
  row.addEventListener("click", () => {
    if (detailRow.isConnected) detailRow.remove();
    else row.after(detailRow);
    button.ariaExpanded = String(detailRow.isConnected);
  });
  return row;
}

/**
 * Where not all pools are in view, those that the worst rows miss come first.
 * @param {Picture} picture
 * @param {Workload[]} workloads
 */
function columnOrder(picture, workloads) {
  const columns = [...picture.pools.keys()];
  if (columns.length <= MOST_COLUMNS_IN_VIEW) return columns;
  const firstRows = columns.map((at) => {
    const row = workloads.findIndex(({ level, cells }) => (level ? isRefused(cells[at], picture) : cells[at][0] > 0));
    return row < 0 ? workloads.length : row;
  });
  return columns.sort((a, b) => firstRows[a] - firstRows[b]);
}

/** @param {Picture} picture @param {Workload[]} workloads */
function gridView(picture, workloads) {
  const columns = columnOrder(picture, workloads);
  const crowded = picture.pools.length > MOST_WIDE_COLUMNS;
  const pools = columns.map((at) => {
    const { name, nodes, declared } = picture.pools[at];
    const size = crowded ? String(nodes) : `${number(nodes)} node${nodes === 1 ? "" : "s"}`;
    const view = make("th", "pool", make("b", "", name), make("span", "", declared ? "pool" : size));
    view.title = name;
    return view;
  });
  const head = make("tr", "", make("th", "name", "Workload"), ...pools, make("th", "why", "What it misses, and why"));
  const body = make("tbody", "");
  const more = paged(body, workloads, 15, (workload) => workloadView(workload, picture, columns));
  const table = make("table", crowded ? "crowded" : "", make("thead", "", head), body);
  return make("div", "", make("div", "grid", table), more);
}

/** @param {string} id @param {(?string)[]} values */
function offer(id, values) {
  for (const value of [...new Set(values)].sort()) if (value) control(id).append(new Option(value, value));
}

/** @type {Data} */
const data = JSON.parse(control("data").textContent ?? "");
const findings = data.findings
  .map((it) => ({ ...it, text: searchable([it.object, it.rule, it.place, it.message]) }))
  .sort((a, b) => rank(a) - rank(b));
const pictures = data.pictures.map((picture) => ({ picture, workloads: workloadsOf(picture) }));

/** The filters that findings and rows share. */
function sharedFilter() {
  const [words, namespace] = [control("words").value.toLowerCase().split(" "), control("namespace").value];
  return (/** @type {{namespace: ?string, text: string}} */ item) =>
    (!namespace || item.namespace === namespace) && words.every((word) => item.text.includes(word));
}

function showFindings() {
  const rule = control("rule").value;
  const matching = findings.filter(sharedFilter()).filter((finding) => !rule || finding.rule === rule);
  for (const level of LEVELS) {
    const count = matching.filter((finding) => finding.level === level).length;
    control(level).nextElementSibling?.replaceChildren(number(count));
  }
  const levels = LEVELS.filter((level) => control(level).checked);
  const [shown, list] = [matching.filter((finding) => levels.includes(finding.level)), make("div", "")];
  const isClean = findings.every((finding) => finding.suppressed);
  if (!shown.length) list.append(make("p", "empty", isClean ? "No findings." : "No finding matches the filters."));
  control("findings").replaceChildren(list, paged(list, shown, 50, findingView));
}

function showPictures() {
  const rows = control("rows").value;
  /** @param {Workload} it */
  const isWanted = (it) => rows === "all" || it.level !== "" || (rows === "notable" && it.daemon);
  const grids = pictures.flatMap(({ picture, workloads }) => {
    const shown = workloads.filter(isWanted).filter(sharedFilter());
    return shown.length ? [gridView(picture, shown)] : [];
  });
  control("grids").replaceChildren(...(grids.length ? grids : [make("p", "empty", "No workload matches the filters.")]));
}

for (const id of /** @type {const} */ (["errors", "notices", "skipped"])) {
  const [section, list] = [control(id), make("div", "")];
  const more = paged(list, data[id], 10, (text) => make("p", "item", text));
  section.firstElementChild?.append(` (${number(data[id].length)})`);
  section.append(list, more);
  section.hidden = !data[id].length;
}
const allWorkloads = pictures.flatMap(({ workloads }) => workloads);
offer("namespace", [...findings, ...allWorkloads].map((item) => item.namespace));
offer("rule", findings.map((finding) => finding.rule));
if (!allWorkloads.some((workload) => workload.daemon || workload.level)) control("rows").value = "all";
control("pictures").hidden = !pictures.length;
control("no-picture").hidden = pictures.length > 0;
for (const id of ["words", "namespace", "rule", ...LEVELS]) control(id).addEventListener("input", showFindings);
for (const id of ["words", "namespace", "rows"]) control(id).addEventListener("input", showPictures);
showPictures();
showFindings();
