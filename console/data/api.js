// The server's two routes, as docs/http.md describes them.

/** @typedef {{columns: string[], types: string[], rows: unknown[][], tag?: string}} Result */
/** @typedef {{diff: number, row: unknown[]}} Change */
/** @typedef {{changes: Change[], columns?: string[], types?: string[]}} ChangeEvent */
/** @typedef {{message: string, code?: string, detail?: string, hint?: string, position?: number}} Fault */

export class ServerError extends Error {
  /**
   * @param {Fault} fault
   * @param {number} status HTTP's; 0 if there was no answer.
   */
  constructor(fault, status = 0) {
    super(fault.message);
    this.fault = fault;
    this.status = status;
  }

  /**
   * Anything else that a request throws is about the network.
   * @param {unknown} error
   */
  static from(error) {
    if (error instanceof ServerError) return error;
    return new ServerError({ message: "the server does not answer" });
  }

  get isOutage() {
    return [0, 502, 503, 504].includes(this.status) || Boolean(this.fault.code?.startsWith("57P"));
  }

  get isForbidden() {
    return this.fault.code === "42501";
  }
}

/**
 * @param {string} path
 * @param {RequestInit} options
 */
async function request(path, options) {
  const response = await fetch(new URL(path, location.origin + location.pathname), options);
  if (response.ok) return response;
  const body = await response.json().catch(() => null); // A proxy's answer is not JSON.
  const fault = body?.error?.message ? body.error : { message: `HTTP status ${response.status}` };
  throw new ServerError(fault, response.status);
}

/**
 * @param {string} query
 * @param {AbortSignal} signal
 * @param {unknown[]} [params]
 * @returns {Promise<Result>}
 */
export async function runSql(query, signal, params) {
  const body = JSON.stringify({ query, params });
  const response = await request("api/sql", { method: "POST", body, signal });
  return { columns: [], types: [], rows: [], ...(await response.json()) };
}

/**
 * Gives each row as an object. The caller says what type that has.
 * @param {string} query
 * @param {AbortSignal} signal
 * @param {unknown[]} [params]
 * @returns {Promise<any[]>}
 */
export async function readRecords(query, signal, params) {
  const { columns, rows } = await runSql(query, signal, params);
  return rows.map((row) => Object.fromEntries(columns.map((name, i) => [name, row[i]])));
}

/**
 * Yields a snapshot and then changes, and ends early at an event of more than `maxLength`
 * characters. EventSource could neither stop there nor say why a request was refused.
 * @param {{schema: string, name: string}} relation
 * @param {number} maxLength
 * @param {AbortSignal} signal
 * @returns {AsyncGenerator<ChangeEvent>}
 */
export async function* subscribe({ schema, name }, maxLength, signal) {
  const path = `api/subscribe/${encodeURIComponent(`${schema}.${name}`)}`;
  const { body } = await request(path, { signal });
  if (!body) return;
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  try {
    for (let unread = ""; unread.length <= maxLength; ) {
      const { value, done } = await reader.read();
      if (done) throw new ServerError({ message: "the server ended the subscription" });
      const lines = (unread + value).split("\n");
      unread = lines.pop() ?? "";
      for (const line of lines.filter((line) => line.startsWith("data: "))) {
        const event = JSON.parse(line.slice("data: ".length));
        if (event.error) throw new ServerError(event.error, 400);
        yield event;
      }
    }
  } finally {
    reader.cancel().catch(() => {});
  }
}

/** @param {{schema: string, name: string}} object */
export function sqlName({ schema, name }) {
  return [schema, name].map((part) => `"${part.replaceAll('"', '""')}"`).join(".");
}
