// An object's latency: its percentiles over time, and the share of each stage.
import { Chart } from "./chart.js";
import { el, patch } from "./dom.js";
import { duration, percent } from "./format.js";
import { card, empty, link, swatch } from "./parts.js";

/** @import {Visit} from "../main.js" */
/** @import {Item} from "../data/pipeline.js" */

const PERCENTILES = ["p50", "p95", "p99"];
const STAGES = [
  ["receive", "From the record's timestamp until it arrived"],
  ["decode", "Turning it into columns"],
  ["queue", "Waiting for a tick"],
  ["compute", "Running operators"],
  ["sync", "Writing the log to disk"],
  ["publish", "Making the tick visible"],
  ["deliver", "Writing to the sink's target"],
];

/**
 * Means add up to the total, which percentiles do not. Only a sink's total includes delivery.
 * @param {Item} item
 */
function sharesOf(item) {
  const stages = STAGES.map(([name, meaning], i) => {
    const ms = item.stages.get(name)?.mean_ms ?? 0;
    return { name, meaning, ms, color: `--series-${i + 1}` };
  }).filter(({ name }) => name !== "deliver" || item.kind === "sink");
  const total = stages.reduce((sum, { ms }) => sum + ms, 0);
  return total ? stages.map((stage) => ({ ...stage, share: stage.ms / total })) : [];
}

/** @param {Item} item */
export function stageBar(item) {
  const parts = sharesOf(item).map(({ name, share, color }) => {
    const style = `flex-grow: ${share.toFixed(3)}; background: var(${color})`;
    return el("span", { style, title: `${name}: ${percent(share)}` });
  });
  return el("span", { class: "stage-bar" }, ...parts);
}

/** @param {Item} item */
function stageList(item) {
  const lines = sharesOf(item).map(({ name, meaning, ms, share, color }) =>
    el(
      "li",
      { title: meaning },
      el("span", {}, swatch(color), name),
      el("span", { class: "muted" }, duration(ms)),
      el("b", {}, percent(share)),
    ),
  );
  return lines.length ? [stageBar(item), el("ul", {}, ...lines)] : null;
}

/**
 * Returns two cards.
 * @param {Visit} visit
 * @param {() => Item | undefined} choose Called for each sample.
 */
export function latencyCards({ monitor, signal }, choose) {
  const chart = new Chart(duration, signal);
  const subject = el("span", { class: "aside" });
  const stages = el("div", { class: "stages" });
  monitor.watch(signal, () => {
    const item = choose();
    patch(subject, item && link(item));
    patch(stages, ...((item && stageList(item)) ?? [empty("No records in the last minute")]));
    const history = item && monitor.trend(item).latency;
    chart.show(PERCENTILES, history?.columns(PERCENTILES.length) ?? [[], [], [], []]);
  });
  return [
    card("End-to-end latency", chart.element, subject),
    card("Where the time goes", stages, el("span", { class: "aside" }, "mean, last minute")),
  ];
}
