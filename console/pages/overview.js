// The whole pipeline on one screen.
import { readRecords } from "../data/api.js";
import { isOverBudget, p99Of, slowestOf, sum, toneOf } from "../data/pipeline.js";
import { Graph } from "../graph/graph.js";
import { lineageOf } from "../graph/lineage.js";
import { Chart } from "../ui/chart.js";
import { el, patch } from "../ui/dom.js";
import { bytes, count, duration, plural, rate } from "../ui/format.js";
import { latencyCards } from "../ui/latency.js";
import { card, empty, link, tile } from "../ui/parts.js";

/** @import {Visit} from "../main.js" */
/** @import {Item, Pipeline} from "../data/pipeline.js" */

const SHOWN_PROBLEMS = 3;
const SERVER_QUERY = `SELECT s.*, (SELECT duration_ms FROM freshet_catalog.checkpoints
  ORDER BY number DESC LIMIT 1) AS checkpoint_ms FROM freshet_catalog.server s`;

/** @param {Pipeline} pipeline */
function tiles(pipeline) {
  const items = [...pipeline.items.values()];
  const sources = items.filter((item) => item.kind === "source" && !item.isSubsource);
  const total = (/** @type {string} */ column) => sum(items.map((item) => item.figures[column]));
  const slowest = slowestOf(pipeline);
  const budgeted = items.filter((item) => item.stages.get("total")?.budget_ms);
  const over = budgeted.filter(isOverBudget).length;
  const breaches = sum(budgeted.map((item) => item.stages.get("total")?.breaches));
  // A PostgreSQL source counts its lag in bytes.
  const lag = sum(
    sources.map((item) => (item.type === "kafka" ? item.figures.lag_messages : null)),
  );
  const dead = total("dead_letters");
  return [
    tile(
      "Records in",
      rate(sum(sources.map((item) => item.rate))),
      `from ${plural(sources.length, "source")}`,
    ),
    tile("Slowest p99", duration(slowest && p99Of(slowest)), slowest && link(slowest)),
    breaches === null
      ? tile("Within budget", count(null), "no latency budgets")
      : tile(
          "Within budget",
          `${budgeted.length - over} of ${budgeted.length}`,
          `${plural(breaches, "record")} over so far`,
          over ? "warn" : "good",
        ),
    tile("Kafka lag", count(lag), lag === null ? null : "records not read yet"),
    tile("Dead letters", count(dead), dead ? el("a", { href: "#/dead-letters" }, "See why") : null),
    tile("State", bytes(total("state_bytes")), `${plural(total("rows") ?? 0, "row")} in views`),
  ];
}

/** @param {Pipeline} pipeline */
function problems({ items }) {
  const all = [...items.values()].filter((item) => item.error || toneOf(item) === "bad");
  const lines = all
    .slice(0, SHOWN_PROBLEMS)
    .map((item) =>
      el("p", {}, link(item), " ", el("strong", {}, item.status), item.error && `: ${item.error}`),
    );
  const rest = all.length > lines.length && el("p", {}, `And ${all.length - lines.length} more.`);
  return all.length > 0 && el("div", { class: "notice bad" }, ...lines, rest);
}

/**
 * @param {Pipeline} pipeline
 * @param {string} search
 */
function matching({ items, edges }, search) {
  const all = [...items.values()];
  const found = all.filter(({ label }) => label.toLowerCase().includes(search.toLowerCase()));
  const kin = lineageOf(
    found.map(({ id }) => id),
    edges,
  );
  return all.filter(({ id }) => kin.has(id));
}

/** @param {Pipeline} pipeline */
function nothingToShow({ items, isSuperuser }) {
  if (items.size) return empty("No object has such a name");
  if (!isSuperuser) return empty("Nothing to show", "Your role sees only what it may use.");
  const editor = el("a", { href: "#/sql" }, "the SQL editor");
  return empty("No sources or views yet", "Create some in ", editor, ", or run freshet demo.");
}

/** @param {Visit} visit */
function graphCard({ monitor, signal }) {
  const graph = new Graph(signal);
  const nothing = el("div");
  const search = el("input", {
    type: "search",
    placeholder: "Find an object",
    "aria-label": "Find an object",
  });
  const show = () => {
    if (!monitor.pipeline) return;
    const items = matching(monitor.pipeline, search.value.trim());
    graph.element.hidden = !items.length;
    patch(nothing, !items.length && nothingToShow(monitor.pipeline));
    graph.show(items, monitor.pipeline.edges);
  };
  search.addEventListener("input", show);
  monitor.watch(signal, show);
  const key = [
    ["source", "Source or table"],
    ["view", "View"],
    ["sink", "Sink"],
  ].map(([kind, text]) => el("span", { "data-kind": kind }, el("i", { class: "swatch" }), text));
  const body = el("div", { class: "graph-room" }, graph.element, nothing);
  return card("Pipeline", body, el("span", { class: "legend" }, ...key), search);
}

/** @param {Visit} visit */
function throughputCard({ monitor, signal }) {
  const chart = new Chart(rate, signal);
  monitor.watch(signal, () => chart.show(["sources", "sinks"], monitor.throughput.columns(2)));
  return card("Throughput", chart.element);
}

/** @param {Visit} visit */
function serverLine({ monitor, signal }) {
  const line = el("footer");
  const step = async (/** @type {AbortSignal} */ signal) => {
    if (!monitor.pipeline?.isSuperuser) return patch(line);
    const [server] = await readRecords(SERVER_QUERY, signal);
    const facts = [
      `Freshet ${server.version}`,
      `up ${duration(Math.round(server.uptime_seconds) * 1000)}`,
      `${bytes(server.memory_bytes)} of memory`,
      `${bytes(server.disk_free_bytes)} of disk free`,
      plural(server.subscribers, "subscriber"),
      server.checkpoint_ms !== null && `last checkpoint took ${duration(server.checkpoint_ms)}`,
    ];
    patch(line, ...facts.map((fact) => fact && el("span", {}, fact)));
  };
  monitor.poll(signal, step, () => patch(line));
  return line;
}

/** @param {Visit} visit */
export function overviewPage(visit) {
  const { monitor, signal } = visit;
  const [figures, alerts] = [el("div", { class: "tiles" }), el("div", { class: "alerts" })];
  /** @type {Item | undefined} */
  let slowest;
  monitor.watch(signal, (pipeline) => {
    patch(figures, ...tiles(pipeline));
    patch(alerts, problems(pipeline));
    slowest = slowestOf(pipeline, slowest);
  });
  const charts = [...latencyCards(visit, () => slowest), throughputCard(visit)];
  const row = el("div", { class: "row three" }, ...charts);
  return el(
    "div",
    { class: "page overview" },
    figures,
    alerts,
    graphCard(visit),
    row,
    serverLine(visit),
  );
}
