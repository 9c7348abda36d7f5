// The page of one source, table, view or sink.
import { findItem, isOverBudget, statusOf, toneOf } from "../data/pipeline.js";
import { el, patch } from "../ui/dom.js";
import { bytes, count, duration, moment, plural, rate } from "../ui/format.js";
import { latencyCards } from "../ui/latency.js";
import { addressOf, badge, empty, link, tile } from "../ui/parts.js";
import { objectCards } from "./object_cards.js";

/** @import {Visit} from "../main.js" */
/** @import {Item, Pipeline} from "../data/pipeline.js" */

/**
 * @param {Item} item
 * @param {Pipeline} pipeline
 */
function heading(item, { items, edges }) {
  /** @type {(title: string, ids: number[]) => HTMLElement | false} */
  const kin = (title, ids) => {
    const links = ids.flatMap((id) => items.get(id) ?? []).map((other) => link(other));
    return links.length > 0 && el("span", { class: "kin" }, title, ...links);
  };
  return [
    el("h1", {}, item.label),
    el("span", { class: "kind", "data-kind": item.kind }, [item.type, item.kind].join(" ").trim()),
    item.status && badge(statusOf(item), toneOf(item)),
    kin(
      "Reads",
      edges.filter(({ to }) => to === item.id).map(({ from }) => from),
    ),
    kin(
      "Feeds",
      edges.filter(({ from }) => from === item.id).map(({ to }) => to),
    ),
  ];
}

/** @param {Item} item */
function ownTiles(item) {
  const { figures } = item;
  const flow = tile("Messages", rate(item.rate), `${count(item.count)} so far`);
  const state = tile("State", bytes(figures.state_bytes));
  if (item.isSubsource) return [state];
  if (item.kind === "source") {
    const letters = el("a", { href: addressOf("dead-letters", item) }, "See why");
    const behind = `${duration(figures.watermark_lag_ms)} behind the clock`;
    return [
      flow,
      figures.lag_messages != null &&
        tile(
          "Lag",
          (item.type === "postgres" ? bytes : count)(figures.lag_messages),
          "not read yet",
        ),
      tile("Dead letters", count(figures.dead_letters), figures.dead_letters ? letters : null),
      item.watermark && tile("Watermark", moment(item.watermark), behind),
      !item.hasSubsources && state,
    ];
  }
  if (item.kind === "sink")
    return [
      flow,
      tile("Lag", duration(figures.lag_ms), `${bytes(figures.backlog_bytes)} waiting`),
      tile("Retries", count(figures.retries)),
    ];
  if (item.kind !== "materialized view" || !item.status) return [];
  return [
    tile("Rows", count(figures.rows)),
    tile("Changes", rate(item.rate), `${count(item.count)} so far`),
    state,
    tile("CPU time", duration((figures.cpu_seconds ?? 0) * 1000)),
  ];
}

/** @param {Item} item */
function latencyTiles(item) {
  const total = item.stages.get("total");
  if (!total) return [];
  const { p50_ms, p99_ms, max_ms, budget_ms, breaches, breach_stage } = total;
  const note = `${plural(breaches, "record")} over${breach_stage ? `, mostly in ${breach_stage}` : ""}`;
  return [
    tile("p50 latency", duration(p50_ms)),
    tile("p99 latency", duration(p99_ms), `at most ${duration(max_ms)}`),
    budget_ms !== null &&
      tile("Budget", duration(budget_ms), note, isOverBudget(item) ? "warn" : "good"),
  ];
}

/**
 * @param {Visit} visit
 * @param {Item} item
 */
function contents(visit, item) {
  const { monitor, signal } = visit;
  const current = () => monitor.pipeline?.items.get(item.id);
  const header = el("header", { class: "heading" });
  const [alerts, tiles] = [el("div", { class: "alerts" }), el("div", { class: "tiles" })];
  monitor.watch(signal, (pipeline) => {
    const now = current() ?? item;
    patch(header, ...heading(now, pipeline));
    patch(alerts, now.error && el("div", { class: "notice bad" }, now.error));
    patch(tiles, ...ownTiles(now), ...latencyTiles(now));
  });
  const charts = item.stages.size ? latencyCards(visit, current) : [];
  return [header, alerts, tiles, ...objectCards(visit, item, charts)];
}

/**
 * It starts again when the name comes to mean another object, or that object has been filled.
 * @param {Visit} visit
 */
export function objectPage(visit) {
  const page = el("div", { class: "page" });
  let shown = "";
  let showing = new AbortController();
  visit.monitor.watch(visit.signal, (pipeline) => {
    const item = findItem(pipeline, visit.path);
    const identity = JSON.stringify([item?.id, item?.planId, item?.status === "backfilling"]);
    if (identity === shown) return;
    shown = identity;
    showing.abort();
    showing = new AbortController();
    const signal = AbortSignal.any([visit.signal, showing.signal]);
    const nothing = empty(
      `There is no ${visit.path.join(".")}`,
      "Or else your role may not see it.",
    );
    page.replaceChildren(...(item ? contents({ ...visit, signal }, item) : [nothing]));
  });
  return page;
}
