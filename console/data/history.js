// The recent values of some series, for a chart. The server keeps none.

const KEPT_SECONDS = 300;
const GAP_SECONDS = 10;

export class History {
  /** @type {{time: number, values: (number | null)[]}[]} */
  #samples = [];

  /**
   * @param {number} time In seconds since 1970.
   * @param {(number | null)[]} values
   */
  add(time, values) {
    const last = this.#samples.at(-1);
    if (last && time <= last.time) this.#samples = []; // The clock has been set back.
    if (last && time - last.time > GAP_SECONDS) this.#samples.push({ time: time - 1, values: [] });
    this.#samples.push({ time, values });
    while (this.#samples[0].time < time - KEPT_SECONDS) this.#samples.shift();
  }

  /**
   * The times, and then each of `count` series.
   * @param {number} count
   * @returns {import("../ui/chart.js").ChartData}
   */
  columns(count) {
    const series = Array.from({ length: count }, (_, i) =>
      this.#samples.map(({ values }) => values[i] ?? null),
    );
    return [this.#samples.map(({ time }) => time), ...series];
  }
}
