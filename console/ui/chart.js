// A chart of lines over time, drawn by uPlot, which index.html loads.
import { el, patch } from "./dom.js";
import { swatch } from "./parts.js";

/** @import {Format} from "./format.js" */
/** @typedef {[seconds: number[], ...series: (number | null)[][]]} ChartData */

export const SERIES_COLORS = Array.from({ length: 8 }, (_, i) => `--series-${i + 1}`);
const MIN_SPAN_SECONDS = 30;
const DAY_SECONDS = 86400;

/** @param {string} name */
function cssValue(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(name);
}

/** @type {(plot: uPlot, times: number[], axis: number, space: number, step: number) => string[]} */
function timeLabels(_plot, times, _axis, _space, step) {
  return times.map((time) => {
    const date = new Date(time * 1000);
    if (step >= DAY_SECONDS) return date.toLocaleDateString("en-CA");
    return date.toLocaleTimeString("en-GB").slice(0, step < 60 ? 8 : 5);
  });
}

/** @param {Format} format */
function axes(format) {
  const font = `12px ${cssValue("--font")}`;
  const common = { font, stroke: () => cssValue("--muted"), ticks: { show: false } };
  const grid = { stroke: () => cssValue("--line"), width: 1 };
  /** @type {uPlot.Axis[]} */
  const both = [
    { ...common, grid: { show: false }, size: 26, space: 90, values: timeLabels },
    { ...common, grid, size: 62, space: 34, values: (_, values) => values.map(format) },
  ];
  return both;
}

/**
 * No line would show these.
 * @type {(plot: uPlot, series: number) => number[]}
 */
function lonePoints({ data }, series) {
  const has = (/** @type {number} */ i) => data[series][i] != null;
  return [...data[0].keys()].filter((i) => has(i) && !has(i - 1) && !has(i + 1));
}

/**
 * @param {number} index
 * @param {boolean} isFilled
 * @returns {uPlot.Series}
 */
function line(index, isFilled) {
  const stroke = () => cssValue(SERIES_COLORS[index]);
  const fill = isFilled ? () => `${stroke()}22` : undefined;
  return { stroke, fill, width: 2, points: { show: false, filter: lonePoints } };
}

export class Chart {
  #legend = el("div", { class: "legend" });
  #area = el("div", { class: "plot" });
  element = el("figure", { class: "chart" }, this.#legend, this.#area);
  /** @type {uPlot | null} */
  #plot = null;
  /** @type {string[]} */
  #labels = [];
  #format;
  #axisFormat;

  /**
   * @param {Format} format
   * @param {AbortSignal} signal
   * @param {Format} axisFormat
   */
  constructor(format, signal, axisFormat = format) {
    this.#axisFormat = axisFormat;
    this.#format = format;
    const observer = new ResizeObserver(() => this.#plot?.setSize(this.#size()));
    observer.observe(this.#area);
    addEventListener("theme", () => this.#plot?.redraw(false, true), { signal });
    signal.addEventListener("abort", () => {
      observer.disconnect();
      this.#plot?.destroy();
    });
  }

  /**
   * @param {string[]} labels No more than there are SERIES_COLORS.
   * @param {ChartData} data
   */
  show(labels, data) {
    if (!this.#plot || labels.length !== this.#labels.length) {
      this.#plot?.destroy();
      this.#plot = new uPlot(this.#options(labels), data, this.#area);
    }
    this.#labels = labels;
    this.#plot.setData(data);
    this.#showLegend();
  }

  #size() {
    return { width: this.#area.clientWidth, height: this.#area.clientHeight };
  }

  /**
   * @param {string[]} labels
   * @returns {uPlot.Options}
   */
  #options(labels) {
    return {
      ...this.#size(),
      padding: [8, 24, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false }, points: { show: false } },
      series: [{}, ...labels.map((_, i) => line(i, i === 0 && labels.length <= 3))],
      axes: axes(this.#axisFormat),
      scales: {
        x: { range: (_, min, max) => [Math.min(min, max - MIN_SPAN_SECONDS), max] },
        y: { range: (_, min, max) => [Math.min(min * 1.15, 0), max > 0 ? max * 1.15 : 1] },
      },
      hooks: { setCursor: [() => this.#showLegend()] },
    };
  }

  /** It gives the values under the pointer, or else the latest. */
  #showLegend() {
    if (!this.#plot) return;
    const { data, cursor } = this.#plot;
    const at = cursor.idx ?? data[0].length - 1;
    const entries = this.#labels.map((label, i) => {
      const value = el("b", {}, this.#format(data[i + 1]?.[at]));
      return el("span", {}, swatch(SERIES_COLORS[i]), label, value);
    });
    patch(this.#legend, ...entries);
  }
}
