// The cards of an object's page that make queries of their own.
import { readRecords, sqlName } from "../data/api.js";
import { followRows, SAMPLED_ROWS } from "../data/rows.js";
import { el, patch } from "../ui/dom.js";
import { bytes, count, duration, percent, plural } from "../ui/format.js";
import { Grid, SHOWN_ROWS } from "../ui/grid.js";
import { highlight } from "../ui/highlight.js";
import { badge, card, empty, failure, meter, scroller, table } from "../ui/parts.js";

/** @import {Visit} from "../main.js" */
/** @import {Item} from "../data/pipeline.js" */
/** @import {Child} from "../ui/dom.js" */

/**
 * @param {Visit} visit
 * @param {string} title
 * @param {[query: string, ...params: unknown[]]} request
 * @param {(records: any[]) => Child} render Not called for none: the card is then hidden.
 */
function queryCard({ monitor, signal }, title, [query, ...params], render) {
  const body = el("div", { class: "bounded" });
  const element = card(title, body);
  const show = (/** @type {Child} */ content) => {
    element.hidden = !content;
    patch(body, content);
  };
  const step = async (/** @type {AbortSignal} */ signal) => {
    const records = await readRecords(query, signal, params);
    show(records.length > 0 && render(records));
  };
  show(null);
  monitor.poll(signal, step, (error) => error.isOutage || show(failure(error)));
  return element;
}

/**
 * @param {number} length
 * @param {boolean} isStreamed
 */
function extent(length, isStreamed) {
  if (!isStreamed && length > SAMPLED_ROWS) return `${SAMPLED_ROWS} of its rows, read each second`;
  if (length > SHOWN_ROWS) return `the first ${SHOWN_ROWS} of ${plural(length, "row")}`;
  return plural(length, "row") + (isStreamed ? "" : ", read each second");
}

/**
 * @param {Visit} visit
 * @param {Item} item
 */
function rowsCard({ monitor, signal }, item) {
  if (item.kind === "view" && item.planId === item.id)
    return card("Rows", empty("A plain view keeps no rows", "Query it, or give it an index."));
  const grid = new Grid(false);
  const [note, message] = [el("span", { class: "aside" }), el("div")];
  const step = followRows(item, (result, isStreamed) => {
    grid.element.hidden = false;
    grid.show(result);
    patch(note, extent(result.rows.length, isStreamed), isStreamed && badge("streaming", "good"));
    patch(message, !result.rows.length && empty("No rows yet"));
  });
  monitor.poll(signal, step, (error) => {
    const { isOutage } = error;
    patch(note, isOutage && badge("reconnecting", "warn"));
    grid.element.hidden = !isOutage;
    patch(message, !isOutage && failure(error));
  });
  return card("Rows", el("div", { class: "bounded" }, grid.element, message), note);
}

/** @type {(visit: Visit, item: Item) => HTMLElement} */
function definitionCard(visit, item) {
  return queryCard(visit, "SQL", [`SHOW CREATE ${item.kind} ${sqlName(item)}`], ([row]) =>
    scroller(el("pre", {}, ...highlight(row.create_sql))),
  );
}

/** @type {(visit: Visit, item: Item) => HTMLElement} */
function planCard(visit, item) {
  const query = "SELECT * FROM freshet_catalog.operators WHERE object_id = $1 ORDER BY line";
  return queryCard(visit, "Plan", [query, item.planId], (operators) => {
    const busy = operators.reduce((sum, row) => sum + row.busy_seconds, 0) || 1;
    const describe = (/** @type {Record<string, any>} */ row) => {
      const [verb] = row.description.split(" ", 1);
      const attributes = { class: "operator", style: `--depth: ${row.depth}` };
      return el("span", attributes, el("b", {}, verb), row.description.slice(verb.length));
    };
    return table(
      [
        ["Operator", describe, "wide"],
        ["Rows in", (row) => count(row.rows_in), "number"],
        ["Rows out", (row) => count(row.rows_out), "number"],
        ["State", (row) => (row.state_bytes ? bytes(row.state_bytes) : ""), "number"],
        ["Time", (row) => duration(row.busy_seconds * 1000), "number"],
        ["", (row) => meter(row.busy_seconds / busy), "bar narrow"],
      ],
      operators,
    );
  });
}

/** @type {(visit: Visit, item: Item) => HTMLElement} */
function hotKeysCard(visit, item) {
  const query = `SELECT DISTINCT key_columns, key, share FROM freshet_catalog.hot_keys
    WHERE object_id = $1 ORDER BY share DESC, key LIMIT 8`;
  return queryCard(visit, "Hot keys", [query, item.planId], (keys) =>
    table(
      [
        ["Columns", (row) => row.key_columns, "muted"],
        ["Key", (row) => row.key],
        ["Share", (row) => percent(row.share), "number"],
        ["", (row) => meter(row.share), "bar"],
      ],
      keys,
    ),
  );
}

/** @type {(visit: Visit, item: Item) => HTMLElement} */
function errorsCard(visit, item) {
  const query = "SELECT * FROM freshet_catalog.view_errors WHERE view_id = $1 LIMIT 50";
  return queryCard(visit, "Rows that raise errors", [query, item.id], (errors) =>
    table(
      [
        ["Error", (row) => row.error],
        ["Row", (row) => el("code", {}, row.input), "wide"],
      ],
      errors,
    ),
  );
}

/** @type {(visit: Visit, item: Item) => HTMLElement} */
function partitionsCard(visit, item) {
  const query =
    "SELECT * FROM freshet_catalog.partitions WHERE source_id = $1 ORDER BY kafka_partition";
  return queryCard(visit, "Partitions", [query, item.id], (partitions) =>
    table(
      [
        ["Partition", (row) => String(row.kafka_partition)],
        ["Next offset", (row) => String(row.next_offset ?? ""), "number"],
        ["End offset", (row) => String(row.end_offset ?? ""), "number"],
        ["Lag", (row) => count(row.lag_messages), "number"],
      ],
      partitions,
    ),
  );
}

/**
 * Returns two columns of cards.
 * @param {Visit} visit
 * @param {Item} item
 * @param {HTMLElement[]} charts Of its latency and its stages, if it has them.
 */
export function objectCards(visit, item, [latency, stages]) {
  if (item.status === "backfilling") return [empty("The view is being filled")];
  const wide = [
    item.kind === "materialized view" && errorsCard(visit, item),
    item.kind !== "sink" && !item.hasSubsources && rowsCard(visit, item),
    latency,
    planCard(visit, item),
  ];
  const narrow = [
    !item.isSubsource && item.kind !== "system relation" && definitionCard(visit, item),
    stages,
    item.kind === "source" && partitionsCard(visit, item),
    hotKeysCard(visit, item),
  ];
  const columns = [wide, narrow].map((cards) => el("div", { class: "stack" }, ...cards));
  return [el("div", { class: "row two" }, ...columns)];
}
