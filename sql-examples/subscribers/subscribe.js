// Prints every change to the view `revenue`. Usage: node subscribe.js URL
const { Client } = require("pg");

async function main() {
  const client = new Client(process.argv[2]);
  await client.connect();
  await client.query("BEGIN");
  await client.query("DECLARE changes CURSOR FOR SUBSCRIBE (SELECT region, total FROM revenue)");
  for (;;) {
    // FETCH waits for one row, and returns all that are ready.
    const { rows } = await client.query("FETCH ALL changes");
    for (const row of rows) console.log(row.mz_timestamp, row.mz_diff, row.region, row.total);
  }
}

main();
