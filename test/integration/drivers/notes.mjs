// Prints what node-postgres does, for test/integration/driver_notes.pl.

import pg from "pg";

const client = new pg.Client();
await client.connect();

async function value(text, ...values) {
  return (await client.query({ text, values, rowMode: "array" })).rows[0][0];
}

const token = await value("SELECT tenure.acquire($1, $2, $3)", "js", "me", 600);
console.log("token:", typeof token, String(Number(token)) === token);
const tokens = await value("SELECT tenure.acquire_many($1, $2, $3)", ["js", "js2"], "me", "10 min");
console.log("tokens:", tokens[0], typeof tokens[1]);
console.log("ids:", await value("SELECT tenure.accept_add($1, $2)", "js", [1, 2]));
const wait = await value("SELECT tenure.rate_limit($1, $2, $3)", "js", 1, "1min");
console.log("allowed:", JSON.stringify(wait));
await client.end();
