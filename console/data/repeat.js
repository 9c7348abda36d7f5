// Work that recurs while somebody is looking.

const INTERVAL_MS = 1000;
const MAX_PAUSE_MS = 3000;

/**
 * Runs `step` once a second, or less often if it is slow. Its signal is also aborted when the tab
 * is hidden, and no step starts then.
 * @param {AbortSignal} signal
 * @param {(signal: AbortSignal) => Promise<void>} step
 * @param {(error: unknown) => void} fail Takes what a step throws, unless it was aborted.
 */
export async function repeat(signal, step, fail) {
  while (!signal.aborted) {
    const start = performance.now();
    if (!document.hidden) await runStep(signal, step, fail);
    const spent = performance.now() - start;
    const pause = spent < INTERVAL_MS / 2 ? INTERVAL_MS - spent : Math.min(spent, MAX_PAUSE_MS);
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

/** @type {typeof repeat} */
async function runStep(signal, step, fail) {
  const current = new AbortController();
  const stop = () => current.abort();
  signal.addEventListener("abort", stop, { signal: current.signal });
  document.addEventListener("visibilitychange", stop, { signal: current.signal });
  try {
    await step(current.signal);
  } catch (error) {
    if (!current.signal.aborted) fail(error);
  } finally {
    stop();
  }
}
