// Samples the pipeline for every page, over one connection at a time, and remembers its history.
import { ServerError } from "./api.js";
import { History } from "./history.js";
import { readPipeline, sum } from "./pipeline.js";
import { repeat } from "./repeat.js";

/** @import {Item, Pipeline} from "./pipeline.js" */

const TIMEOUT_MS = 15000;
const RATE_SAMPLES = 4;

/** @typedef {{latency: History, rate: History, counts: {time: number, count: number}[]}} Trend */

export class Monitor extends EventTarget {
  /** @type {Pipeline | null} The last that could be read. */
  pipeline = null;
  /** @type {ServerError | null} Why there is no newer one. */
  failure = null;
  /** Records a second into all sources, and out of all sinks. */
  throughput = new History();
  /** @type {Map<number, Trend>} */
  #trends = new Map();

  constructor() {
    super();
    repeat(
      new AbortController().signal,
      (signal) => this.#sample(signal),
      (error) => this.#report(ServerError.from(error)),
    );
  }

  /** Every request would then make the browser ask for a password again. */
  get isLockedOut() {
    return this.failure?.status === 401;
  }

  /**
   * Calls `show` with each sample, starting with the last one once the caller has returned.
   * @param {AbortSignal} signal
   * @param {(pipeline: Pipeline) => void} show
   */
  watch(signal, show) {
    const notify = () => !signal.aborted && this.pipeline && show(this.pipeline);
    this.addEventListener("sample", notify, { signal });
    queueMicrotask(notify);
  }

  /**
   * As `repeat`, but only while the server answers, so that an outage is reported in one place.
   * @param {AbortSignal} signal
   * @param {(signal: AbortSignal) => Promise<void>} step
   * @param {(error: ServerError) => void} fail
   */
  poll(signal, step, fail) {
    const start = () =>
      repeat(
        signal,
        async (signal) => (this.failure ? undefined : step(signal)),
        (error) => fail(ServerError.from(error)),
      );
    if (this.pipeline) start();
    else this.addEventListener("sample", start, { signal, once: true });
  }

  /** @param {Item} item */
  trend(item) {
    const trend = this.#trends.get(item.id);
    return trend ?? { latency: new History(), rate: new History(), counts: [] };
  }

  /** @param {AbortSignal} signal */
  async #sample(signal) {
    if (this.isLockedOut) return;
    // The first request has no deadline, because it waits while the user types a password.
    const deadline = this.pipeline ? [AbortSignal.timeout(TIMEOUT_MS)] : [];
    const pipeline = await readPipeline(AbortSignal.any([signal, ...deadline]));
    const items = [...pipeline.items.values()];
    this.#trends = new Map(items.map((item) => [item.id, this.#extend(item, pipeline.time)]));
    const rateOf = (/** @type {string} */ kind) =>
      sum(items.filter((item) => item.kind === kind).map((item) => item.rate));
    this.throughput.add(pipeline.time, [rateOf("source"), rateOf("sink")]);
    this.pipeline = pipeline;
    this.#report(null);
    this.dispatchEvent(new Event("sample"));
  }

  /**
   * Also sets the item's rate.
   * @param {Item} item
   * @param {number} time
   */
  #extend(item, time) {
    const trend = this.trend(item);
    if (item.count !== null) {
      const { count } = item;
      // A counter may start again with the server.
      const earlier = trend.counts.filter((old) => old.count <= count && old.time < time);
      trend.counts = [...earlier, { time, count }].slice(-RATE_SAMPLES);
      const [first] = trend.counts;
      if (earlier.length) item.rate = (count - first.count) / (time - first.time);
    }
    const total = item.stages.get("total");
    trend.latency.add(time, total ? [total.p50_ms, total.p95_ms, total.p99_ms] : []);
    trend.rate.add(time, [item.rate]);
    return trend;
  }

  /** @param {ServerError | null} failure */
  #report(failure) {
    this.failure = failure;
    this.dispatchEvent(new Event("connection"));
  }
}
