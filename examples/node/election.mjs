// Leader election with node-postgres.
// Usage: node election.mjs KEY TTL_MS, with the connection in PGHOST, PGUSER and so on.

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";

/** @typedef {{token: number, deadline: number}} Term The deadline is on performance.now(). */

/** @param {unknown} error */
const report = (error) => console.error(`error: ${error}`);

/** Campaigns in the background, so that term() answers even while a call hangs. */
class Election {
  #key;
  #owner = randomUUID();
  #ttlMs;
  #pool;
  /** @type {Term | null} */
  #term = null;
  #resigned = false;
  #campaigning;

  /**
   * @param {pg.PoolConfig} config
   * @param {string} key
   * @param {number} ttlMs
   */
  constructor(config, key, ttlMs) {
    this.#key = key;
    this.#ttlMs = ttlMs;
    // A pool of one replaces its connection after an error or a timeout.
    this.#pool = new pg.Pool({
      ...config,
      max: 1,
      connectionTimeoutMillis: 5000,
      query_timeout: 5000,
    }).on("error", report);
    this.#campaigning = this.#campaign();
  }

  /** Returns the term if this process leads now. Ask before each piece of work. */
  term() {
    const term = this.#term;
    return term && !this.#resigned && performance.now() < term.deadline ? term : null;
  }

  /** Stops leading and frees the key. Finish the leader's work first. */
  async resign() {
    this.#resigned = true;
    await this.#campaigning;
  }

  async #campaign() {
    while (!this.#resigned) {
      // After an error the term stands until its deadline.
      await this.#acquireOrRenew().catch(report);
      await sleep(Math.min(this.#ttlMs / 3, 1000));
    }
    await this.#pool.query("SELECT tenure.release($1, $2)", [this.#key, this.#owner]).catch(report);
    await this.#pool.end();
  }

  async #acquireOrRenew() {
    const sent = performance.now();
    /** @type {pg.QueryResult<{token: string | null}>} */
    const result = await this.#pool.query("SELECT tenure.acquire_or_renew($1, $2, $3) AS token", [
      this.#key,
      this.#owner,
      `${this.#ttlMs} ms`,
    ]);
    const { token } = result.rows[0];
    this.#term = token === null ? null : { token: Number(token), deadline: sent + this.#ttlMs };
  }
}

const stop = new AbortController();
for (const signal of ["SIGINT", "SIGTERM"]) {
  process.once(signal, () => stop.abort());
}

const election = new Election({}, process.argv[2], Number(process.argv[3]));
while (!stop.signal.aborted) {
  const term = election.term();
  if (term) {
    // The leader's work goes here. Pass term.token to tenure.fence() in each write.
    const left = Math.floor(term.deadline - performance.now());
    console.log(`leader: token ${term.token}, ${left} ms left`);
  } else {
    console.log("follower");
  }
  await sleep(100);
}
await election.resign();
