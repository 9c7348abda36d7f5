// A table of a result whose rows change in place, and which the user can sort.
import { dataAt, el, patch } from "./dom.js";
import { isNumberType, valueText } from "./format.js";
import { scroller } from "./parts.js";

/** @import {Result} from "../data/api.js" */

export const SHOWN_ROWS = 200;
const SHOWN_CHARACTERS = 2000;
const calm = matchMedia("(prefers-reduced-motion: reduce)");

/**
 * NULL comes last, as in SQL.
 * @param {unknown} a
 * @param {unknown} b
 * @param {string} type
 */
function compare(a, b, type) {
  if (a === null || b === null) return Number(a === null) - Number(b === null);
  const [x, y] = [a, b].map(valueText);
  return (isNumberType(type) && Number(a) - Number(b)) || Number(x > y) - Number(x < y);
}

/**
 * Changes carry no key, so a row is known by the fewest leading columns that tell all rows apart.
 * @param {string[][]} rows
 */
function keysOf(rows) {
  for (let width = 1; width <= rows[0]?.length; width++) {
    const keys = rows.map((row) => JSON.stringify(row.slice(0, width)));
    if (new Set(keys).size === rows.length) return keys;
  }
  return rows.map((_, i) => String(i));
}

/** @param {Element} cell */
function flash(cell) {
  if (calm.matches || cell.getAnimations().length) return;
  cell.animate([{ backgroundColor: "var(--flash)" }, {}], { duration: 700, easing: "ease-out" });
}

export class Grid {
  #head = el("tr");
  #body = el("tbody");
  element = scroller(el("table", { class: "values" }, el("thead", {}, this.#head), this.#body));
  /** @type {Result} */
  #result = { columns: [], types: [], rows: [] };
  /** @type {{column: number, sign: number} | null} */
  #order = null;
  /** @type {Map<string, string[]>} */
  #shown = new Map();
  #hasOrder;

  /** @param {boolean} hasOrder Whether the rows come in an order that is worth keeping. */
  constructor(hasOrder) {
    this.#hasOrder = hasOrder;
    this.#head.addEventListener("click", (event) => {
      const column = Number(dataAt(event, "column") ?? Number.NaN);
      if (Number.isNaN(column)) return;
      this.#order = { column, sign: this.#order?.column === column ? -this.#order.sign : 1 };
      this.#shown.clear();
      this.show(this.#result);
    });
  }

  /** @param {Result} result */
  show(result) {
    this.#result = result;
    if (this.#order && this.#order.column >= result.columns.length) this.#order = null;
    const rows = this.#sorted().slice(0, SHOWN_ROWS);
    patch(this.#head, ...result.columns.map((_, i) => this.#title(i)));
    patch(this.#body, ...rows.map((row) => el("tr", {}, ...row.map((v, i) => this.#cell(v, i)))));
    this.#markChanges(rows.map((row) => row.map(valueText)));
  }

  #sorted() {
    const { rows, types } = this.#result;
    const keys = this.#hasOrder ? [] : types.map((_, column) => ({ column, sign: 1 }));
    if (this.#order) keys.unshift(this.#order);
    return rows.toSorted((a, b) => {
      for (const { column, sign } of keys) {
        const order = compare(a[column], b[column], types[column]);
        if (order) return sign * order;
      }
      return 0;
    });
  }

  /** @param {number} column */
  #title(column) {
    const [name, type] = [this.#result.columns[column], this.#result.types[column]];
    const sign = this.#order?.column === column ? this.#order.sign : 0;
    const sort = sign ? (sign > 0 ? "ascending" : "descending") : null;
    const button = el("button", { "data-column": column, title: type }, name);
    return el("th", { class: isNumberType(type) && "number", "aria-sort": sort }, button);
  }

  /**
   * @param {unknown} value
   * @param {number} column
   */
  #cell(value, column) {
    const whole = valueText(value);
    const text = whole.length > SHOWN_CHARACTERS ? `${whole.slice(0, SHOWN_CHARACTERS)}…` : whole;
    const content = value === null ? el("i", { class: "muted" }, text) : text;
    return el("td", { class: isNumberType(this.#result.types[column]) && "number" }, content);
  }

  /** @param {string[][]} rows */
  #markChanges(rows) {
    const keys = keysOf(rows);
    const cells = rows.flatMap((row, r) => {
      const old = this.#shown.get(keys[r]);
      return [...this.#body.rows[r].cells].filter((_, c) => old?.[c] !== row[c]);
    });
    if (this.#shown.size) cells.forEach(flash);
    this.#shown = new Map(keys.map((key, r) => [key, rows[r]]));
  }
}
