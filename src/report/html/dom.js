// Builds the page's elements. Strings become text nodes, so nothing in the report is ever parsed
// as markup.

/** @typedef {Node | string | null | undefined | false} Child */

const PAGE_SIZE = 200;

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLInputElement} */ (document.getElementById(id));
}

/** @param {number} value */
export function number(value) {
  return value.toLocaleString("en");
}

/**
 * `1 node`, `2 nodes`.
 * @param {number} value
 * @param {string} noun
 */
export function count(value, noun) {
  return `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {...Child} children Those that are empty or false are left out.
 */
export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  for (const child of children) {
    if (child) element.append(child);
  }
  return element;
}

/**
 * A paragraph, in which what stands between backticks is set as code.
 * @param {string} className
 * @param {string} text
 */
export function prose(className, text) {
  const pieces = text.split(/`([^`]+)`/);
  const children = pieces.map((piece, at) => (at % 2 ? make("code", "", piece) : piece));
  return make("p", className, ...children);
}

/**
 * @param {string} text
 * @param {string} address
 */
export function link(text, address) {
  const element = make("a", "", text);
  element.setAttribute("href", address);
  return element;
}

/**
 * Gives the keyboard to an item's first control, or else to the item.
 * @param {HTMLElement} item
 */
export function focusOn(item) {
  const control = item.querySelector("summary, button");
  if (control instanceof HTMLElement) {
    control.focus();
  } else {
    item.tabIndex = -1;
    item.focus();
  }
}

/**
 * Shows the first items and returns a button for more, so that the page is as quick with 20,000
 * as with 20. The button hands the keyboard to the first item that it adds.
 * @template T
 * @param {HTMLElement} holder
 * @param {T[]} items
 * @param {number} first
 * @param {(item: T) => HTMLElement} render
 */
export function paged(holder, items, first, render) {
  const more = make("button", "more");
  let shown = 0;

  /** @param {number} size */
  function show(size) {
    const added = items.slice(shown, shown + size).map(render);
    holder.append(...added);
    shown += size;
    more.hidden = shown >= items.length;
    more.textContent = `Show more (${number(items.length - shown)} left)`;
    return added;
  }

  more.addEventListener("click", () => focusOn(show(PAGE_SIZE)[0]));
  show(first);
  return more;
}
