// Chooses a chart for a result, by the types of its columns.
import { History } from "../data/history.js";
import { Chart, SERIES_COLORS } from "./chart.js";
import { el, patch } from "./dom.js";
import { brief, isNumberType, precise, valueText } from "./format.js";
import { empty, meter, table } from "./parts.js";

/** @import {Result} from "../data/api.js" */
/** @import {ChartData} from "./chart.js" */
/** @import {Column} from "./parts.js" */
/** @typedef {{times: number[], numbers: number[], labels: number[]}} Roles Columns, by position. */

const MAX_BARS = 50;

/** @param {unknown} value */
function toNumber(value) {
  return value !== null && Number.isFinite(Number(value)) ? Number(value) : null;
}

/**
 * @param {Result} result
 * @returns {Roles}
 */
function rolesOf({ types }) {
  const all = types.map((_, i) => i);
  const times = all.filter((i) => /^(timestamp[^[]*|date)$/.test(types[i]));
  const numbers = all.filter((i) => isNumberType(types[i]));
  const labels = all.filter((i) => !times.includes(i) && !numbers.includes(i));
  return { times, numbers, labels };
}

/**
 * A line for each column of numbers and each combination of labels.
 * @param {Result} result
 * @param {Roles} roles
 * @returns {[string[], ChartData]}
 */
function lines({ columns, rows }, { times: [timeColumn], numbers, labels }) {
  /** @type {Map<string, Map<number, number | null>>} */
  const series = new Map();
  for (const row of rows) {
    const time = Date.parse(String(row[timeColumn]).replace(/^[\d-]+$/, "$&T00:00")) / 1000;
    if (Number.isNaN(time)) continue;
    for (const column of numbers) {
      const words = labels.map((i) => valueText(row[i]));
      if (numbers.length > 1 || !words.length) words.push(columns[column]);
      const name = words.join(" · ");
      series.set(name, (series.get(name) ?? new Map()).set(time, toNumber(row[column])));
    }
  }
  const names = [...series.keys()].sort().slice(0, SERIES_COLORS.length);
  const points = names.map((name) => series.get(name) ?? new Map());
  const times = [...new Set(points.flatMap((line) => [...line.keys()]))].sort((a, b) => a - b);
  return [names, [times, ...points.map((line) => times.map((time) => line.get(time) ?? null))]];
}

/**
 * With no column of text, the first one names the bars.
 * @param {Result} result
 * @param {Roles} roles
 */
function bars({ columns, rows }, { numbers, labels }) {
  const names = labels.length || numbers.length < 2 ? labels : numbers.slice(0, 1);
  const shown = rows.slice(0, MAX_BARS);
  /** @type {Column<unknown[]>[]} */
  const parts = names.map((i) => [columns[i], (row) => valueText(row[i])]);
  for (const [n, i] of numbers.filter((i) => !names.includes(i)).entries()) {
    const size = (/** @type {unknown[]} */ row) => Math.abs(toNumber(row[i]) ?? 0);
    const greatest = Math.max(...shown.map(size)) || 1;
    const color = SERIES_COLORS[n % SERIES_COLORS.length];
    parts.push([columns[i], (row) => valueText(row[i]), "number"]);
    parts.push(["", (row) => meter(size(row) / greatest, color), "bar"]);
  }
  return table(parts, shown);
}

export class ResultChart {
  #other = el("div");
  #history = new History();
  #chart;
  element;

  /** @param {AbortSignal} signal */
  constructor(signal) {
    this.#chart = new Chart(precise, signal, brief);
    this.element = el("div", { class: "result-chart" }, this.#chart.element, this.#other);
  }

  /** @param {Result} result Of the same query each time. */
  show(result) {
    const roles = rolesOf(result);
    const found = roles.numbers.length ? this.#lines(result, roles) : null;
    this.#chart.element.hidden = !found;
    if (found) this.#chart.show(...found);
    const other = roles.numbers.length
      ? !found && bars(result, roles)
      : empty("Nothing to chart", "A chart needs a column of numbers.");
    patch(this.#other, other);
  }

  /**
   * One row of numbers is followed as it changes.
   * @param {Result} result
   * @param {Roles} roles
   * @returns {[string[], ChartData] | null}
   */
  #lines(result, roles) {
    if (roles.times.length) return lines(result, roles);
    if (roles.labels.length || result.rows.length !== 1) return null;
    const names = result.columns.slice(0, SERIES_COLORS.length);
    this.#history.add(Date.now() / 1000, result.rows[0].map(toNumber));
    return [names, this.#history.columns(names.length)];
  }
}
