// Numbers and values as text.

const UNKNOWN = "–";
const whole = new Intl.NumberFormat("en");
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const twelveDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 12 });
const NUMBER_TYPES = /^(smallint|integer|bigint|numeric|real|double precision)(\(.*\))?$/;

/** @typedef {(value: number | null | undefined) => string} Format */

/** @type {Format} */
export function count(value) {
  if (value == null) return UNKNOWN;
  return Math.abs(value) < 1e5 ? whole.format(value) : short.format(value);
}

/** @type {Format} */
export function precise(value) {
  return value == null ? UNKNOWN : twelveDigits.format(value);
}

/** @type {Format} */
export function brief(value) {
  return value == null ? UNKNOWN : short.format(value);
}

/** @type {Format} */
export function rate(value) {
  if (value == null) return UNKNOWN;
  return `${value < 10 ? Number(value.toFixed(1)) : short.format(Math.round(value))}/s`;
}

/** @type {Format} */
export function duration(ms) {
  if (ms == null) return UNKNOWN;
  if (ms < 1) return `${Number(ms.toFixed(2))} ms`;
  if (ms < 1e3) return `${threeDigits.format(ms)} ms`;
  if (ms < 12e4) return `${threeDigits.format(ms / 1e3)} s`;
  return ms < 72e5 ? `${threeDigits.format(ms / 6e4)} min` : `${threeDigits.format(ms / 36e5)} h`;
}

/** @type {Format} */
export function bytes(value) {
  if (value == null) return UNKNOWN;
  const units = ["B", "kB", "MB", "GB", "TB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(value, 1)) / 10), units.length - 1);
  return `${threeDigits.format(value / 1024 ** power)} ${units[power]}`;
}

/** @type {Format} */
export function percent(fraction) {
  if (fraction == null) return UNKNOWN;
  return fraction > 0 && fraction < 0.005 ? "<1%" : `${Math.round(fraction * 100)}%`;
}

/** @param {string | null | undefined} timestamp */
export function moment(timestamp) {
  const date = new Date(timestamp ?? Number.NaN);
  if (Number.isNaN(date.getTime())) return timestamp ?? UNKNOWN;
  const isToday = date.toDateString() === new Date().toDateString();
  const time = date.toLocaleTimeString("en-GB");
  return isToday ? time : `${date.toLocaleDateString("en-CA")} ${time}`;
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function plural(number, noun) {
  return `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {string} type */
export function isNumberType(type) {
  return NUMBER_TYPES.test(type);
}

/** @param {unknown} value */
export function valueText(value) {
  if (value === null) return "NULL";
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

/**
 * A bytea as text if it is UTF-8 without control characters, or else as it is, in hex.
 * @param {string} hex
 * @param {boolean} isCut Whether it may end within a character.
 */
export function byteaText(hex, isCut) {
  const data = Uint8Array.from(hex.slice(2).match(/../g) ?? [], (pair) => parseInt(pair, 16));
  const text = new TextDecoder().decode(data, { stream: isCut });
  return /[^\P{Cc}\t\n\r]|\uFFFD/u.test(text) ? hex : text;
}
