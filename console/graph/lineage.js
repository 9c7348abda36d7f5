// What feeds some objects, and what they feed.

/** @import {Edge} from "./layout.js" */

/**
 * @param {number[]} ids
 * @param {Edge[]} edges
 * @param {keyof Edge} near
 * @param {keyof Edge} far
 */
function reach(ids, edges, near, far) {
  const steps = Map.groupBy(edges, (edge) => edge[near]);
  const found = new Set(ids);
  for (const id of found) for (const edge of steps.get(id) ?? []) found.add(edge[far]);
  return found;
}

/**
 * Includes `ids`.
 * @param {number[]} ids
 * @param {Edge[]} edges
 */
export function lineageOf(ids, edges) {
  return new Set([...reach(ids, edges, "to", "from"), ...reach(ids, edges, "from", "to")]);
}
