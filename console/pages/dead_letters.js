// The newest records that sources could not use, of all sources or of the one that the address names.
import { readRecords } from "../data/api.js";
import { findItem } from "../data/pipeline.js";
import { el, patch } from "../ui/dom.js";
import { byteaText, bytes, count, moment } from "../ui/format.js";
import { addressOf, badge, card, empty, failure, link, table } from "../ui/parts.js";

/** @import {Visit} from "../main.js" */
/** @import {Pipeline} from "../data/pipeline.js" */
/** @import {Column} from "../ui/parts.js" */

/**
 * @typedef {object} Letter
 * @property {string} source
 * @property {number} source_id
 * @property {string} received_at
 * @property {number | null} kafka_partition
 * @property {number | string | null} kafka_offset
 * @property {string} reason
 * @property {string} error
 * @property {string | null} key
 * @property {string | null} value
 * @property {number | null} size
 */

const [SHOWN_LETTERS, SHOWN_BYTES] = [100, 1000];
const QUERY = `SELECT source, source_id, received_at, kafka_partition, kafka_offset, reason, error,
    substring(key FROM 1 FOR ${SHOWN_BYTES}) AS key, substring(value FROM 1 FOR ${SHOWN_BYTES}) AS value,
    length(value) AS size
  FROM freshet_catalog.dead_letters WHERE $1::bigint IS NULL OR source_id = $1
  ORDER BY received_at DESC, kafka_offset DESC LIMIT ${SHOWN_LETTERS}`;

/** @param {Letter} letter */
function details({ error, key, value, size }) {
  const isCut = size !== null && size > SHOWN_BYTES;
  return el(
    "div",
    { class: "letter" },
    el("p", {}, error),
    key !== null && el("code", {}, el("span", { class: "muted" }, "key "), byteaText(key, false)),
    value !== null && el("code", {}, byteaText(value, isCut), isCut && `… (${bytes(size)} in all)`),
  );
}

/**
 * @param {Pipeline} pipeline
 * @returns {Column<Letter>[]}
 */
function columns({ items }) {
  const source = (/** @type {Letter} */ letter) => {
    const item = items.get(letter.source_id);
    return item ? link(item) : letter.source;
  };
  return [
    ["Received", (letter) => moment(letter.received_at), "muted"],
    ["Source", source],
    ["Reason", ({ reason }) => badge(reason, reason === "decode" ? "bad" : "warn")],
    ["Partition", (letter) => String(letter.kafka_partition ?? ""), "number"],
    ["Offset", (letter) => String(letter.kafka_offset ?? ""), "number"],
    ["Error and record", details, "wide"],
  ];
}

/**
 * @param {Pipeline} pipeline
 * @param {string[]} path
 */
function filters(pipeline, path) {
  const chosen = findItem(pipeline, path);
  const sources = [...pipeline.items.values()].filter((item) => item.figures.dead_letters);
  return [
    el("a", { href: "#/dead-letters", "aria-current": !chosen && "true" }, "All"),
    ...sources.map((item) =>
      el(
        "a",
        { href: addressOf("dead-letters", item), "aria-current": item === chosen && "true" },
        item.label,
        el("b", {}, count(item.figures.dead_letters)),
      ),
    ),
  ];
}

/** @param {Visit} visit */
export function deadLettersPage({ monitor, path, signal }) {
  const [list, choices] = [el("div"), el("span", { class: "choices" })];
  monitor.watch(signal, (pipeline) => patch(choices, ...filters(pipeline, path)));
  const step = async (/** @type {AbortSignal} */ signal) => {
    const { pipeline } = monitor;
    if (!pipeline) return;
    const letters = await readRecords(QUERY, signal, [findItem(pipeline, path)?.id ?? null]);
    const nothing = empty(
      "No dead letters",
      "Records that cannot be decoded, or are late, appear here.",
    );
    patch(list, letters.length ? table(columns(pipeline), letters) : nothing);
  };
  monitor.poll(signal, step, (error) => error.isOutage || patch(list, failure(error)));
  const note = el("span", { class: "aside" }, `the newest ${SHOWN_LETTERS}`);
  return el("div", { class: "page dead-letters" }, card("Dead letters", list, note, choices));
}
