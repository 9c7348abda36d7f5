// Starts the console, and shows the page that the address names.
import { Monitor } from "./data/monitor.js";
import { deadLettersPage } from "./pages/dead_letters.js";
import { latencyPage } from "./pages/latency.js";
import { objectPage } from "./pages/object.js";
import { overviewPage } from "./pages/overview.js";
import { sqlPage } from "./pages/sql.js";
import { showConnection } from "./ui/connection.js";
import { byId, el } from "./ui/dom.js";
import { empty } from "./ui/parts.js";
import { offerThemes } from "./ui/theme.js";

/**
 * @typedef {object} Visit One showing of a page.
 * @property {Monitor} monitor
 * @property {string[]} path What follows the page's name in the address.
 * @property {AbortSignal} signal Aborted when the user leaves.
 */

/** @type {Map<string, (visit: Visit) => HTMLElement>} */
const PAGES = new Map([
  ["", overviewPage],
  ["latency", latencyPage],
  ["dead-letters", deadLettersPage],
  ["sql", sqlPage],
  ["objects", objectPage],
]);

const monitor = new Monitor();
let leaving = new AbortController();

function readAddress() {
  try {
    return location.hash.split("/").slice(1).map(decodeURIComponent);
  } catch {
    return [location.hash];
  }
}

function showPage() {
  leaving.abort();
  leaving = new AbortController();
  const [name = "", ...path] = readAddress();
  const page = PAGES.get(name)?.({ monitor, path, signal: leaving.signal });
  byId("page").replaceChildren(page ?? el("div", {}, empty("There is no such page")));
  let title = path.at(-1);
  for (const link of document.querySelectorAll("nav a")) {
    const isCurrent = link.getAttribute("href") === `#/${name}`;
    link.ariaCurrent = isCurrent ? "page" : null;
    if (isCurrent) title = link.textContent;
  }
  document.title = title ? `${title} · Freshet` : "Freshet";
}

offerThemes(byId("theme"));
showConnection(monitor);
showPage();
addEventListener("hashchange", () => {
  showPage();
  byId("page").focus({ preventScroll: true });
});
