// The SQL editor. It runs nothing that an address names, so a link cannot act for the user.
import { runSql, ServerError } from "../data/api.js";
import { el, patch } from "../ui/dom.js";
import { Editor } from "../ui/editor.js";
import { duration, plural } from "../ui/format.js";
import { Grid, SHOWN_ROWS } from "../ui/grid.js";
import { card, empty, failure } from "../ui/parts.js";
import { ResultChart } from "../ui/result_chart.js";

/** @import {Visit} from "../main.js" */
/** @import {Result} from "../data/api.js" */

const EXAMPLE = "SELECT name, rows, state_bytes\nFROM freshet_catalog.views\nORDER BY name";
// A text that ends in a query may begin with a write, which must not be repeated.
const READ_ONLY = "SET default_transaction_read_only = on; SET TRANSACTION READ ONLY; ";
const READ_ONLY_VIOLATION = "25006";

/**
 * @param {string} label
 * @param {"radio" | "checkbox"} type
 */
function choice(label, type, checked = false) {
  const input = el("input", { type, name: type, checked });
  return { input, element: el("label", { class: "choice" }, input, label) };
}

/** @param {Result} result */
function describe({ columns, rows, tag }) {
  if (!columns.length) return tag ?? "Done";
  const part = rows.length > SHOWN_ROWS ? `, of which the table shows ${SHOWN_ROWS}` : "";
  return plural(rows.length, "row") + part;
}

class SqlPage {
  #editor = new Editor(EXAMPLE, () => this.#run());
  #button = el("button", { class: "primary", title: "Ctrl+Enter" }, "Run");
  #table = choice("Table", "radio", true);
  #chart = choice("Chart", "radio");
  #live = choice("Live", "checkbox");
  #status = el("span", { class: "aside" });
  #message = el("div", {}, empty("No result yet", "Ctrl+Enter runs the text above."));
  #output = el("div", { class: "output" });
  #running = new AbortController();
  #isBusy = false;
  /** @type {(() => void) | null} */
  #redraw = null;
  #monitor;
  element;

  /** @param {Visit} visit */
  constructor({ monitor, signal }) {
    this.#monitor = monitor;
    signal.addEventListener("abort", () => this.#running.abort());
    this.#button.addEventListener("click", () => (this.#isBusy ? this.#cancel() : this.#run()));
    const forms = el("span", { class: "choices" }, this.#table.element, this.#chart.element);
    forms.addEventListener("change", () => {
      if (this.#chart.input.checked) this.#live.input.checked = true;
      this.#redraw?.();
    });
    const body = el("div", { class: "result" }, this.#message, this.#output);
    this.element = el(
      "div",
      { class: "page sql-page" },
      card("SQL", this.#editor.element, this.#button),
      card("Result", body, this.#status, this.#live.element, forms),
    );
  }

  /** @param {boolean} isBusy */
  #setBusy(isBusy) {
    this.#isBusy = isBusy;
    this.#button.textContent = isBusy ? "Cancel" : "Run";
  }

  #cancel() {
    this.#running.abort();
    this.#setBusy(false);
    patch(this.#status, "Cancelled");
  }

  async #run() {
    this.#running.abort();
    this.#running = new AbortController();
    const [{ signal }, query, start] = [this.#running, this.#editor.text, performance.now()];
    this.#redraw = null;
    this.#setBusy(true);
    this.#output.replaceChildren();
    patch(this.#message);
    patch(this.#status, "Running…");
    try {
      const result = await runSql(query, signal);
      this.#follow(query, result, signal);
      patch(this.#status, `${describe(result)} in ${duration(performance.now() - start)}`);
    } catch (thrown) {
      if (signal.aborted) return;
      const error = ServerError.from(thrown);
      patch(this.#status);
      patch(this.#message, failure(error));
      if (error.fault.position) this.#editor.pointAt(error.fault.position);
    }
    this.#setBusy(false);
  }

  /**
   * @param {string} query
   * @param {Result} result
   * @param {AbortSignal} signal
   */
  #follow(query, result, signal) {
    if (!result.columns.length) return patch(this.#message, empty(describe(result)));
    const [grid, chart] = [new Grid(true), new ResultChart(signal)];
    const redraw = () => {
      const form = this.#chart.input.checked ? chart : grid;
      if (!form.element.isConnected) this.#output.replaceChildren(form.element);
      form.show(result);
    };
    this.#redraw = redraw;
    redraw();
    const refresh = async (/** @type {AbortSignal} */ signal) => {
      if (!this.#live.input.checked) return;
      result = await runSql(READ_ONLY + query, signal);
      patch(this.#message);
      patch(this.#status, describe(result));
      redraw();
    };
    this.#monitor.poll(signal, refresh, (error) => this.#showLiveError(error));
  }

  /** @param {ServerError} error */
  #showLiveError(error) {
    if (error.fault.code !== READ_ONLY_VIOLATION) return patch(this.#message, failure(error));
    this.#live.input.checked = false;
    const text = "This ran once. It writes, so it is not repeated.";
    patch(this.#message, el("div", { class: "notice warn", role: "alert" }, text));
  }
}

/** @param {Visit} visit */
export function sqlPage(visit) {
  return new SqlPage(visit).element;
}
