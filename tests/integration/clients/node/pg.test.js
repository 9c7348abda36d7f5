// Checks node-postgres against the database at $DATABASE_URL, which holds shop.sql.
const assert = require("node:assert/strict");
const { test } = require("node:test");
const { Client, Pool } = require("pg");
const Cursor = require("pg-cursor");

const connectionString = process.env.DATABASE_URL;

function check(name, body, options = {}) {
  test(name, async () => {
    const client = new Client({ connectionString, ...options });
    await client.connect();
    await body(client).finally(() => client.end());
  });
}

check("values", async (client) => {
  const row = {
    flag: true,
    medium: -7,
    large: "-9223372036854775808",
    wide: 0.1 + 0.2,
    exact: "12.3400",
    words: "naïve 'é' 🐟",
    bytes: Buffer.from([0, 255]),
    day: new Date(1999, 11, 31),
    local: new Date(1969, 6, 20, 20, 17, 40, 5),
    instant: new Date("2024-03-31T01:30:00.250Z"),
    document: { a: [1, null, "é"] },
    numbers: [1, null, -3],
    labels: ["a,b", "", "NULL", null, '"\\'],
  };
  const columns = Object.keys(row);
  const places = columns.map((_, i) => `$${i + 1}`);
  await client.query(`INSERT INTO samples (${columns}) VALUES (${places})`, Object.values(row));
  assert.deepEqual((await client.query(`SELECT ${columns} FROM samples`)).rows, [row]);
});

check("a named statement", async (client) => {
  const text = "SELECT total FROM revenue WHERE region = ANY($1) ORDER BY region LIMIT $2";
  const totals = async (...values) => (await client.query({ name: "totals", text, values })).rows;
  assert.deepEqual(await totals(["north", "south"], 1), [{ total: "30.50" }]);
  assert.deepEqual(await totals(["south", "west"], null), [{ total: "5.25" }]);
});

check("several statements in one text", async (client) => {
  const results = await client.query("BEGIN; DELETE FROM orders WHERE id > 1; SELECT 1; ROLLBACK");
  assert.deepEqual(
    results.map((result) => `${result.command} ${result.rowCount}`),
    ["BEGIN null", "DELETE 2", "SELECT 1", "ROLLBACK null"],
  );
});

check("an error's fields", async (client) => {
  await assert.rejects(client.query("INSERT INTO customers VALUES ($1, $2)", [9, null]), {
    code: "23502",
    schema: "public",
    table: "customers",
    column: "name",
  });
});

check("a cursor, outside a transaction", async (client) => {
  const cursor = client.query(new Cursor("SELECT generate_series(1, $1::int) AS n", [1e9]));
  assert.deepEqual(await cursor.read(2), [{ n: 1 }, { n: 2 }]);
  assert.deepEqual(await cursor.read(1), [{ n: 3 }]);
  await cursor.close();
  assert.deepEqual((await client.query("SELECT 1 AS one")).rows, [{ one: 1 }]);
});

check(
  "statement_timeout as a connection option",
  async (client) => {
    const slow =
      "SELECT count(*) FROM generate_series(1, 1e5) a, generate_series(1, 1e6) b WHERE a < b";
    await assert.rejects(client.query(slow), { code: "57014" });
  },
  { statement_timeout: 100 },
);

test("a pool", async () => {
  const pool = new Pool({ connectionString, max: 4 });
  const insert = (_, n) => pool.query("INSERT INTO notes (body) VALUES ($1)", [n]);
  await Promise.all(Array.from({ length: 20 }, insert));
  const { rows } = await pool.query("SELECT sum(body::int), max(id) FROM notes");
  await pool.end();
  assert.deepEqual(rows, [{ sum: "190", max: 20 }]);
});
