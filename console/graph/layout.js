// Places an acyclic graph in columns, after Sugiyama: choose each node's column, order each column
// so that few edges cross, and then move nodes level with their neighbours.

/** @typedef {{from: number, to: number}} Edge */

/**
 * @typedef {object} Slot A node, or a lane: where a node's long edges cross a column together.
 * @property {number} column
 * @property {number} y Of its middle. A node is 1 high, with the space around it.
 * @property {number} height
 * @property {Slot[]} left
 * @property {Slot[]} right
 */

/** @typedef {{slots: Map<number, Slot>, paths: (Edge & {slots: Slot[]})[], columns: number, height: number}} Layout */

const LANE_HEIGHT = 0.2;
const SWEEPS = 8;

/**
 * A node goes in the first column after its inputs that has room, so that a wide fan-out makes the
 * graph longer and not endlessly tall. Nodes are taken depth first, which keeps kin together.
 * @param {number[]} ids
 * @param {Edge[]} edges
 */
function chooseColumns(ids, edges) {
  const room = Math.max(8, Math.ceil(Math.sqrt(3 * ids.length)));
  const inputs = Map.groupBy(edges, (edge) => edge.to);
  const outputs = Map.groupBy(edges, (edge) => edge.from);
  /** @type {Map<number, number>} */
  const columns = new Map();
  /** @type {number[]} */
  const filled = [];
  const place = (/** @type {number} */ id) => {
    const before = (inputs.get(id) ?? []).map(({ from }) => columns.get(from) ?? Infinity);
    let column = Math.max(-1, ...before) + 1;
    if (columns.has(id) || column === Infinity) return;
    while (filled[column] >= room) column++;
    filled[column] = (filled[column] ?? 0) + 1;
    columns.set(id, column);
    for (const { to } of outputs.get(id) ?? []) place(to);
  };
  ids.forEach(place);
  return columns;
}

/**
 * @param {number[]} ids
 * @param {Edge[]} edges
 */
function makeSlots(ids, edges) {
  /** @type {Slot[][]} */
  const columns = [];
  /** @type {(column: number, height: number) => Slot} */
  const add = (column, height) => {
    const slot = { column, height, y: 0, left: [], right: [] };
    columns[column] = [...(columns[column] ?? []), slot];
    return slot;
  };
  const slots = new Map([...chooseColumns(ids, edges)].map(([id, at]) => [id, add(at, 1)]));
  const paths = edges.flatMap((edge) => {
    const [from, to] = [slots.get(edge.from), slots.get(edge.to)];
    if (!from || !to) return [];
    const path = [from];
    for (let last = from; last !== to; path.push(last)) {
      const lane = () => last.right.find(({ height }) => height < 1);
      const next =
        last.column + 1 === to.column ? to : (lane() ?? add(last.column + 1, LANE_HEIGHT));
      if (!last.right.includes(next)) {
        last.right.push(next);
        next.left.push(last);
      }
      last = next;
    }
    return [{ ...edge, slots: path }];
  });
  return { columns, slots, paths };
}

/**
 * @param {Slot} slot
 * @param {Slot[]} neighbours
 */
function levelWith(slot, neighbours) {
  return neighbours.length
    ? neighbours.reduce((sum, { y }) => sum + y, 0) / neighbours.length
    : slot.y;
}

/**
 * Puts each slot as near to where it wants to be as order and overlap allow, by pooling neighbours
 * that collide into blocks.
 * @param {Slot[]} column
 * @param {(slot: Slot) => number} wanted
 * @param {number} height Of the whole graph.
 */
function pack(column, wanted, height) {
  /** @type {{top: number, height: number, slots: Slot[]}[]} */
  const blocks = [];
  for (const slot of column) {
    let block = { top: wanted(slot) - slot.height / 2, height: slot.height, slots: [slot] };
    for (;;) {
      block.top = Math.max(0, Math.min(block.top, height - block.height));
      const above = blocks.at(-1);
      if (!above || above.top + above.height <= block.top) break;
      blocks.pop();
      const slots = [...above.slots, ...block.slots];
      const pull = (block.top - above.height - above.top) * (block.slots.length / slots.length);
      block = { top: above.top + pull, height: above.height + block.height, slots };
    }
    blocks.push(block);
  }
  for (let { top, slots } of blocks)
    for (const slot of slots) {
      slot.y = top + slot.height / 2;
      top += slot.height;
    }
}

/** @param {Slot[][]} columns */
function countCrossings(columns) {
  let crossings = 0;
  for (const column of columns) {
    const links = column.flatMap((slot) => slot.right.map((next) => [slot.y, next.y]));
    for (const [a, b] of links) for (const [c, d] of links) if (a < c && b > d) crossings++;
  }
  return crossings;
}

/**
 * Sorts each column by its neighbours on one side, then on the other, and keeps the best attempt.
 * @param {Slot[][]} columns
 * @param {number} height
 */
function untangle(columns, height) {
  let best = { crossings: Infinity, columns };
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    const side = sweep % 2 ? "right" : "left";
    const wanted = (/** @type {Slot} */ slot) => levelWith(slot, slot[side]);
    for (const column of side === "left" ? columns : columns.toReversed()) {
      column.sort((a, b) => wanted(a) - wanted(b));
      pack(column, wanted, height);
    }
    const crossings = countCrossings(columns);
    if (crossings < best.crossings) best = { crossings, columns: columns.map((c) => [...c]) };
  }
  return best.columns;
}

/**
 * @param {number[]} ids
 * @param {Edge[]} edges Between those.
 * @returns {Layout}
 */
export function layOut(ids, edges) {
  const { columns, slots, paths } = makeSlots(ids, edges);
  const heights = columns.map((column) => column.reduce((sum, slot) => sum + slot.height, 0));
  const height = Math.max(0, ...heights);
  for (const column of columns) pack(column, () => height / 2, height);
  const ordered = untangle(columns, height);
  for (let sweep = 0; sweep < SWEEPS; sweep++)
    for (const column of ordered)
      pack(column, (slot) => levelWith(slot, [...slot.left, ...slot.right]), height);
  return { slots, paths, columns: columns.length, height };
}
