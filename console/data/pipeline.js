// Reads the objects that the role can see, with their statistics and what feeds what.
import { readRecords } from "./api.js";

/** @import {Edge} from "../graph/layout.js" */
/** @import {Tone} from "../ui/parts.js" */

/**
 * @typedef {object} Stage A row of freshet_catalog.latency.
 * @property {number | null} p50_ms
 * @property {number | null} p95_ms
 * @property {number | null} p99_ms
 * @property {number | null} max_ms
 * @property {number | null} mean_ms
 * @property {number | null} budget_ms
 * @property {number} breaches
 * @property {string | null} breach_stage
 */

/**
 * @typedef {object} Item A source, table, view or sink.
 * @property {number} id
 * @property {string} schema
 * @property {string} name
 * @property {string} label Its name, with its schema outside `public`.
 * @property {string} kind As in SQL, in lower case.
 * @property {string} [type] Its connector.
 * @property {string} [status]
 * @property {string | null} [error]
 * @property {string | null} [watermark]
 * @property {Record<string, number | null | undefined>} figures The rest of its row, by column.
 * @property {number | null} count Its messages or changes so far.
 * @property {number | null} rate Of those, a second.
 * @property {number} planId Of the object that runs its plan: a plain view's index, or else itself.
 * @property {Map<string, Stage>} stages
 * @property {boolean} [hasSubsources] It then has no rows of its own.
 * @property {boolean} [isSubsource] Its messages are then counted by its source.
 */

/** @typedef {{time: number, role: string, isSuperuser: boolean, items: Map<number, Item>, edges: Edge[]}} Pipeline */

const RELATIONS = ["sources", "views", "sinks", "dependencies", "latency"];
// One statement, so that all of it is of one moment.
const QUERY = `SELECT extract(epoch FROM now())::float8 AS time, current_user AS role,
  current_setting('is_superuser')::boolean AS is_superuser,
  ${RELATIONS.map((name) => `(SELECT coalesce(json_agg(r), '[]') FROM freshet_catalog.${name} r) AS ${name}`)}`;

/**
 * @param {string} kind
 * @param {Record<string, any>} row
 * @returns {Item}
 */
function itemOf(kind, { id, schema, name, type, status, error, watermark, ...figures }) {
  const label = schema === "public" || !schema ? name : `${schema}.${name}`;
  const count = figures.messages ?? figures.changes ?? null;
  const described = { id, schema, name, label, kind, type, status, error, watermark, figures };
  return { ...described, count, rate: null, planId: id, stages: new Map() };
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<Pipeline>}
 */
export async function readPipeline(signal) {
  const [sample] = await readRecords(QUERY, signal);
  /** @type {Map<number, Item>} */
  const items = new Map();
  /** @type {(kind: string, row: Record<string, any>) => void} */
  const add = (kind, row) => {
    if (kind !== "index" && !items.has(row.id)) items.set(row.id, itemOf(kind, row));
  };
  for (const row of sample.sources) add("source", row);
  for (const row of sample.views) add("materialized view", row);
  for (const row of sample.sinks) add("sink", row);
  /** @type {Edge[]} */
  const edges = [];
  for (const row of sample.dependencies) {
    add(row.kind, { id: row.object_id, schema: row.schema, name: row.object });
    add(row.input_kind, { id: row.input_id, schema: row.input_schema, name: row.input });
    const [input, reader] = [items.get(row.input_id), items.get(row.object_id)];
    if (!input || !reader) continue;
    edges.push({ from: input.id, to: reader.id });
    if (reader.kind !== "source") continue;
    input.hasSubsources = reader.isSubsource = true;
    reader.count = null;
  }
  const indexed = indexedViews(sample.dependencies, items);
  for (const row of sample.latency) {
    add(row.kind, { id: row.id, schema: row.schema, name: row.object });
    (items.get(row.id) ?? indexed.get(row.id))?.stages.set(row.stage, row);
  }
  const { time, role, is_superuser: isSuperuser } = sample;
  return { time, role, isSuperuser, items, edges };
}

/**
 * Sets their `planId`, and returns them by it. An index's first input is what it is on.
 * @param {{kind: string, object_id: number, input_id: number}[]} dependencies
 * @param {Map<number, Item>} items
 */
function indexedViews(dependencies, items) {
  /** @type {Map<number, Item>} */
  const views = new Map();
  const ofIndexes = dependencies.filter(({ kind }) => kind === "index");
  for (const [id, [first]] of Map.groupBy(ofIndexes, (row) => row.object_id)) {
    const view = items.get(first.input_id);
    if (view?.kind !== "view" || view.planId !== view.id) continue;
    view.planId = id;
    views.set(id, view);
  }
  return views;
}

/**
 * @param {Pipeline} pipeline
 * @param {string[]} path A schema and a name.
 */
export function findItem({ items }, [schema, name]) {
  return [...items.values()].find((item) => item.schema === schema && item.name === name);
}

/** @param {Item} item */
export function p99Of(item) {
  return item.stages.get("total")?.p99_ms ?? null;
}

/**
 * By p99, of those that records have reached lately.
 * @param {Pipeline} pipeline
 * @param {Item} [shown] It stays while it is nearly the slowest, so that a chart keeps its subject.
 * @returns {Item | undefined}
 */
export function slowestOf({ items }, shown) {
  const measured = [...items.values()].filter((item) => p99Of(item) !== null);
  const score = (/** @type {Item} */ item) =>
    (p99Of(item) ?? 0) * (item.id === shown?.id ? 1.25 : 1);
  return measured.sort((a, b) => score(b) - score(a) || b.id - a.id)[0];
}

/** @param {Item} item */
export function isOverBudget(item) {
  return (p99Of(item) ?? 0) > (item.stages.get("total")?.budget_ms ?? Infinity);
}

/** @param {Item} item */
export function statusOf(item) {
  return item.status === "running" && isOverBudget(item) ? "over budget" : (item.status ?? "");
}

/**
 * @param {Item} item
 * @returns {Tone}
 */
export function toneOf(item) {
  if (["stalled", "error", "suspended"].includes(item.status ?? "")) return "bad";
  if (isOverBudget(item)) return "warn";
  if (!item.status) return "idle";
  return item.status === "running" ? "good" : "warn";
}

/**
 * Null if none is known.
 * @param {(number | null | undefined)[]} values
 */
export function sum(values) {
  const known = values.filter((value) => value != null);
  return known.length ? known.reduce((a, b) => a + b) : null;
}
