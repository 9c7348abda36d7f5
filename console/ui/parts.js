// The small pieces that pages are made of.
import { el } from "./dom.js";

/** @import {Child} from "./dom.js" */
/** @import {ServerError} from "../data/api.js" */
/** @import {Item} from "../data/pipeline.js" */
/** @typedef {"good" | "warn" | "bad" | "idle"} Tone */

/**
 * @param {Child} title
 * @param {Child} body
 * @param {Child[]} extras Beside the title.
 */
export function card(title, body, ...extras) {
  const header = el("header", {}, el("h2", {}, title), ...extras);
  return el("section", { class: "card" }, header, body);
}

/**
 * @param {string} label
 * @param {string} value
 * @param {Child} note
 * @param {Tone | false} tone
 */
export function tile(label, value, note = null, tone = false) {
  return el(
    "div",
    { class: `tile ${tone || ""}` },
    el("span", { class: "label" }, label),
    el("strong", {}, value),
    el("span", { class: "note" }, note),
  );
}

/**
 * @param {string} text
 * @param {Tone} tone
 */
export function badge(text, tone) {
  return el("span", { class: `badge ${tone}` }, text);
}

/**
 * @param {string} title
 * @param {Child[]} advice
 */
export function empty(title, ...advice) {
  return el("div", { class: "empty" }, el("strong", {}, title), el("p", {}, ...advice));
}

/**
 * A role that may not see something is no fault, and is not shown as one.
 * @param {ServerError} error
 */
export function failure(error) {
  const { message, code, detail, hint } = error.fault;
  if (error.isForbidden) return empty("Your role may not see this", message);
  return el(
    "div",
    { class: "notice bad", role: "alert" },
    el("strong", {}, message),
    code && el("code", {}, code),
    detail && el("p", {}, detail),
    hint && el("p", {}, hint),
  );
}

/**
 * @param {number} fraction
 * @param {string} color The name of a CSS variable.
 */
export function meter(fraction, color = "--accent") {
  const style = `width: ${(fraction * 100).toFixed(1)}%; background: var(${color})`;
  return el("span", { class: "meter" }, el("span", { style }));
}

/** @param {string} color The name of a CSS variable. */
export function swatch(color) {
  return el("i", { class: "swatch", style: `background: var(${color})` });
}

/**
 * @param {string} page
 * @param {Item} item
 */
export function addressOf(page, { schema, name }) {
  return `#/${page}/${encodeURIComponent(schema)}/${encodeURIComponent(name)}`;
}

/** @param {Item} item */
export function link(item, page = "objects") {
  return el("a", { href: addressOf(page, item) }, item.label);
}

/**
 * @template T
 * @typedef {[title: string, cell: (row: T) => Child, style?: string]} Column
 */

/**
 * @template T
 * @param {Column<T>[]} columns
 * @param {T[]} rows
 */
export function table(columns, rows) {
  const titles = columns.map(([title, , style]) => el("th", { class: style }, title));
  const line = (/** @type {T} */ row) =>
    el("tr", {}, ...columns.map(([, cell, style]) => el("td", { class: style }, cell(row))));
  const head = el("thead", {}, el("tr", {}, ...titles));
  return scroller(el("table", {}, head, el("tbody", {}, ...rows.map(line))));
}

/**
 * It takes the focus, so that keys can scroll it.
 * @param {Child} content
 */
export function scroller(content) {
  return el("div", { class: "scroller", tabindex: 0 }, content);
}
