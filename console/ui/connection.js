// Says whether what the page shows is current, and if not, why.
import { byId, dataAt, el, patch } from "./dom.js";
import { moment } from "./format.js";
import { badge } from "./parts.js";

/** @import {Monitor} from "../data/monitor.js" */

/** @param {Monitor} monitor */
function outage({ failure, pipeline, isLockedOut }) {
  if (!failure) return null;
  const since = pipeline && moment(new Date(pipeline.time * 1000).toISOString());
  return el(
    "div",
    { class: "notice bad", role: "alert" },
    el("strong", {}, isLockedOut ? "Not signed in: " : "Disconnected: ", failure.message, ". "),
    since && `The figures below are from ${since}. `,
    isLockedOut ? el("button", { "data-sign-in": true }, "Sign in") : "Trying again…",
  );
}

/** @param {Monitor} monitor */
export function showConnection(monitor) {
  const show = () => {
    const { failure, pipeline } = monitor;
    const live = pipeline ? badge(`Live as ${pipeline.role}`, "good") : badge("Connecting", "idle");
    patch(byId("connection"), failure ? badge("Offline", "bad") : live);
    patch(byId("outage"), outage(monitor));
    byId("page").classList.toggle("stale", failure !== null);
  };
  byId("outage").addEventListener("click", (event) => {
    if (dataAt(event, "sign-in") !== null) location.reload();
  });
  monitor.addEventListener("connection", show);
  show();
}
