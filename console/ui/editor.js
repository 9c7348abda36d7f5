// A text area for SQL, which lies over a coloured copy of its text.
import { el } from "./dom.js";
import { highlight } from "./highlight.js";

const KEY = "freshet.sql";

export class Editor {
  #input = el("textarea", { "aria-label": "SQL", spellcheck: "false", autocapitalize: "off" });
  #copy = el("pre", { "aria-hidden": "true" });
  element = el("div", { class: "editor" }, this.#copy, this.#input);

  /**
   * The draft lasts only as long as the tab, since it may hold a password.
   * @param {string} example
   * @param {() => void} run
   */
  constructor(example, run) {
    this.text = sessionStorage.getItem(KEY) ?? example;
    this.#input.addEventListener("input", () => this.#changed());
    this.#input.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      run();
    });
  }

  get text() {
    return this.#input.value;
  }

  set text(text) {
    this.#input.value = text;
    this.#changed();
  }

  /** @param {number} position In characters from 1, as in an error. */
  pointAt(position) {
    const start = [...this.text].slice(0, position - 1).join("").length;
    const length = this.text.slice(start).match(/^(\w+|.)/u)?.[0].length ?? 0;
    this.#input.focus();
    this.#input.setSelectionRange(start, start + length);
  }

  #changed() {
    this.#copy.replaceChildren(...highlight(this.text), "\n");
    sessionStorage.setItem(KEY, this.text);
  }
}
