// Draws the pipeline. Nodes are links; pointing at one, or focusing it, picks out its lineage.
import { p99Of, statusOf, toneOf } from "../data/pipeline.js";
import { dataAt, el, patch, svg } from "../ui/dom.js";
import { duration, rate } from "../ui/format.js";
import { addressOf } from "../ui/parts.js";
import { layOut } from "./layout.js";
import { lineageOf } from "./lineage.js";

/** @import {Item} from "../data/pipeline.js" */
/** @import {Edge, Slot} from "./layout.js" */
/** @typedef {{width: number, height: number, across: number, down: number}} Size A node's, and the steps between nodes. */

const FULL = { width: 220, height: 58, across: 280, down: 72 };
const COMPACT = { width: 180, height: 26, across: 220, down: 32 };
const MAX_FULL_ROWS = 9;
const [MIN_ZOOM, MAX_ZOOM, MAX_STRETCH] = [0.7, 1.35, 1.4];

/**
 * @param {Slot[]} slots
 * @param {Size} size
 */
function curve([first, ...rest], { width, across, down }) {
  let [x, y] = [first.column * across + width, first.y * down];
  let path = `M${x} ${y}`;
  for (const slot of rest) {
    const [left, level] = [slot.column * across, slot.y * down];
    const middle = (x + left) / 2;
    path += `C${middle} ${y} ${middle} ${level} ${left} ${level}`;
    [x, y] = [left + width, level];
    if (slot !== rest.at(-1)) path += `H${x}`;
  }
  return path;
}

/**
 * Without a rate, it is enough that records have reached it lately.
 * @param {Item | undefined} item
 */
function isBusy(item) {
  return item && (item.rate ?? p99Of(item));
}

/** @param {Item} item */
function summary(item) {
  const p99 = p99Of(item);
  if (item.status && item.status !== "running") return item.status;
  return p99 == null ? item.kind : `p99 ${duration(p99)}`;
}

/**
 * @param {Item} item
 * @param {Slot} slot
 * @param {Size} size
 * @param {boolean} isFaded
 */
function node(item, slot, { width, height, across, down }, isFaded) {
  const [left, top] = [slot.column * across, slot.y * down - height / 2];
  const attributes = {
    href: addressOf("objects", item),
    class: `node ${toneOf(item)} ${isFaded ? "faded" : ""}`,
    style: `left: ${left}px; top: ${top}px; width: ${width}px; height: ${height}px`,
    title: `${item.label}: ${item.kind}${item.status ? `, ${statusOf(item)}` : ""}`,
    "data-id": item.id,
    "data-kind": item.kind,
  };
  return el(
    "a",
    attributes,
    el("span", { class: "name" }, item.label),
    el("span", { class: "summary" }, summary(item)),
    el("span", { class: "rate" }, item.rate === null ? "" : rate(item.rate)),
  );
}

export class Graph {
  #canvas = el("div", { class: "canvas" });
  element = el("div", { class: "graph" }, this.#canvas);
  /** @type {Map<number, Item>} */
  #items = new Map();
  /** @type {Edge[]} */
  #edges = [];
  #layout = layOut([], []);
  #shape = "";
  /** @type {string | null} */
  #picked = null;

  /** @param {AbortSignal} signal */
  constructor(signal) {
    for (const type of ["pointerover", "pointerout", "focusin", "focusout"])
      this.element.addEventListener(type, (event) => {
        this.#picked = type.endsWith("out") ? null : dataAt(event, "id");
        requestAnimationFrame(() => this.#draw());
      });
    addEventListener("resize", () => this.#draw(), { signal });
  }

  /**
   * @param {Item[]} items
   * @param {Edge[]} edges
   */
  show(items, edges) {
    this.#items = new Map(items.map((item) => [item.id, item]));
    this.#edges = edges.filter(({ from, to }) => this.#items.has(from) && this.#items.has(to));
    const ids = [...this.#items.keys()];
    const shape = JSON.stringify([ids, this.#edges]);
    if (shape !== this.#shape) this.#layout = layOut(ids, this.#edges);
    this.#shape = shape;
    this.#draw();
  }

  /** Zooms to fit while names stay legible, and stretches into any width that is left. */
  #fit() {
    const { columns, height } = this.#layout;
    const size = height > MAX_FULL_ROWS ? COMPACT : FULL;
    this.element.style.minHeight = `${height * size.down * MIN_ZOOM + 30}px`;
    // Scroll bars are not counted, or each would change the zoom that brought it.
    const [roomX, roomY] = [this.element.offsetWidth - 48, this.element.offsetHeight - 24];
    const needed = (columns - 1) * size.across + size.width;
    const fitting = Math.min(roomX / needed, roomY / (height * size.down));
    const zoom = Math.max(MIN_ZOOM, Math.min(fitting, MAX_ZOOM));
    const stretch = Math.max(1, Math.min(roomX / zoom / needed, MAX_STRETCH));
    const [width, across] = [size.width, size.across].map((x) => Math.floor(x * stretch));
    this.#canvas.classList.toggle("compact", size === COMPACT);
    Object.assign(this.#canvas.style, {
      zoom,
      width: `${(columns - 1) * across + width}px`,
      height: `${height * size.down}px`,
    });
    return { ...size, width, across };
  }

  #draw() {
    const size = this.#fit();
    const lit = this.#picked ? lineageOf([Number(this.#picked)], this.#edges) : this.#items;
    const edges = this.#layout.paths.map(({ from, to, slots }) => {
      const isFlowing = isBusy(this.#items.get(from)) && this.#items.get(to)?.status !== "stalled";
      const style = lit.has(from) && lit.has(to) ? isFlowing && "flowing" : "faded";
      return svg("path", { d: curve(slots, size), class: style || null });
    });
    const inTabOrder = [...this.#layout.slots].sort(
      ([, a], [, b]) => a.column - b.column || a.y - b.y,
    );
    const nodes = inTabOrder.map(([id, slot]) => {
      const item = this.#items.get(id);
      return item && node(item, slot, size, !lit.has(id));
    });
    patch(this.#canvas, svg("svg", { "aria-hidden": "true" }, ...edges), ...nodes);
  }
}
