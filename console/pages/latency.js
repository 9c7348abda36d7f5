// Every object's latency, with charts of the one that the address names, or else of the slowest.
import { findItem, isOverBudget, slowestOf } from "../data/pipeline.js";
import { el, patch } from "../ui/dom.js";
import { count, duration } from "../ui/format.js";
import { latencyCards, stageBar } from "../ui/latency.js";
import { badge, card, empty, link, table } from "../ui/parts.js";

/** @import {Visit} from "../main.js" */
/** @import {Item} from "../data/pipeline.js" */
/** @import {Column} from "../ui/parts.js" */

/** @param {Item} item */
function budget(item) {
  const ms = item.stages.get("total")?.budget_ms;
  return ms ? badge(duration(ms), isOverBudget(item) ? "warn" : "good") : null;
}

/** @param {Item} item */
function breaches({ stages }) {
  const total = stages.get("total");
  if (!total?.budget_ms) return null;
  return count(total.breaches) + (total.breach_stage ? `, mostly in ${total.breach_stage}` : "");
}

/**
 * @param {"p50" | "p95" | "p99" | "max"} name
 * @returns {Column<Item>}
 */
function timeColumn(name) {
  return [name, ({ stages }) => duration(stages.get("total")?.[`${name}_ms`]), "number"];
}

/** @type {Column<Item>[]} */
const COLUMNS = [
  ["Object", (item) => link(item, "latency")],
  ["Kind", ({ kind }) => kind, "muted"],
  timeColumn("p50"),
  timeColumn("p95"),
  timeColumn("p99"),
  timeColumn("max"),
  ["Stages", stageBar, "bar"],
  ["Budget", budget],
  ["Breaches", breaches],
];

/** @param {Visit} visit */
export function latencyPage(visit) {
  const list = el("div");
  /** @type {Item | undefined} */
  let chosen;
  visit.monitor.watch(visit.signal, (pipeline) => {
    chosen = findItem(pipeline, visit.path) ?? slowestOf(pipeline, chosen);
    const items = [...pipeline.items.values()].filter(({ stages }) => stages.size);
    const nothing = empty(
      "Nothing is measured yet",
      "Sources, tables, materialized views and sinks are.",
    );
    patch(list, items.length ? table(COLUMNS, items) : nothing);
  });
  const note = el("span", { class: "aside" }, "from each record's timestamp, over the last minute");
  const charts = el("div", { class: "row two tall" }, ...latencyCards(visit, () => chosen));
  return el("div", { class: "page" }, charts, card("Objects", list, note));
}
