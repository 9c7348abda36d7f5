// Follows a relation's rows: by subscription if it is small, or else by reading some each second.
import { runSql, sqlName, subscribe } from "./api.js";

/** @import {Change, Result} from "./api.js" */
/** @import {Item} from "./pipeline.js" */

export const SAMPLED_ROWS = 200;
const MAX_ROWS = 2000;
const MAX_EVENT_LENGTH = 4e6;
const MAX_CHANGES_A_SECOND = 20000;
const SHOW_INTERVAL_MS = 100;
// A browser has six connections to a server for all of its windows, and queries need some.
const MAX_STREAMS = 3;

/** Rows, each with its number of copies. */
class Bag {
  /** @type {Map<string, Change>} */
  #entries = new Map();
  size = 0;

  /** @param {Change} change */
  apply({ row, diff }) {
    const key = JSON.stringify(row);
    const copies = (this.#entries.get(key)?.diff ?? 0) + diff;
    if (copies) this.#entries.set(key, { row, diff: copies });
    else this.#entries.delete(key);
    this.size += diff;
  }

  rows() {
    return [...this.#entries.values()].flatMap(({ row, diff }) => Array(diff).fill(row));
  }
}

/**
 * Returns if the relation proves too large or too busy.
 * @param {Item} item
 * @param {AbortSignal} signal
 * @param {(result: Result) => void} show
 */
async function stream(item, signal, show) {
  const bag = new Bag();
  /** @type {Omit<Result, "rows">} */
  let shape = { columns: [], types: [] };
  let timer = 0;
  let load = { second: 0, changes: 0 };
  try {
    for await (const { columns, types, changes } of subscribe(item, MAX_EVENT_LENGTH, signal)) {
      if (columns && types) shape = { columns, types };
      for (const change of changes) bag.apply(change);
      const second = Math.floor(performance.now() / 1000);
      load = { second, changes: changes.length + (second === load.second ? load.changes : 0) };
      if (bag.size > MAX_ROWS || load.changes > MAX_CHANGES_A_SECOND) return;
      timer ||= setTimeout(() => {
        timer = 0;
        show({ ...shape, rows: bag.rows() });
      }, SHOW_INTERVAL_MS);
    }
  } finally {
    clearTimeout(timer);
  }
}

/**
 * Runs `work` and returns true, unless other windows have all the streams.
 * @param {() => Promise<void>} work
 */
async function withStream(work) {
  if (!navigator.locks) return work().then(() => true); // Plain HTTP has them only on loopback.
  for (let slot = 0; slot < MAX_STREAMS; slot++) {
    const ran = await navigator.locks.request(`stream ${slot}`, { ifAvailable: true }, (lock) =>
      lock ? work().then(() => true) : false,
    );
    if (ran) return true;
  }
  return false;
}

/**
 * Returns a step for `Monitor.poll`, which so also reconnects a stream that has failed.
 * @param {Item} item
 * @param {(result: Result, isStreamed: boolean) => void} show Unless it is streamed, a result with
 *   more than SAMPLED_ROWS is only a part.
 * @returns {(signal: AbortSignal) => Promise<void>}
 */
export function followRows(item, show) {
  // The route takes the first dot to end the schema's name.
  let mayStream = !item.schema.includes(".");
  const query = `SELECT * FROM ${sqlName(item)} LIMIT ${SAMPLED_ROWS + 1}`;
  const isSmall = async (/** @type {AbortSignal} */ signal) => {
    const probe = `SELECT FROM ${sqlName(item)} LIMIT 1 OFFSET ${MAX_ROWS}`;
    return (await runSql(probe, signal)).rows.length === 0;
  };
  return async (signal) => {
    mayStream &&= await isSmall(signal);
    if (mayStream && (await withStream(() => stream(item, signal, (rows) => show(rows, true)))))
      mayStream = false;
    show(await runSql(query, signal), false);
  };
}
