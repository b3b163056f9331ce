// The peer of BenchmarkFilterMatching: node filters.mjs TOOLS_FOLDER ROUNDS CASES.jsonl LIST...
// Prints the CPU seconds of the fastest round, and how many requests a round blocked.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const [tools, rounds, casesFile, ...lists] = process.argv.slice(2);
const { FiltersEngine, Request } = createRequire(`${tools}/`)("@ghostery/adblocker");

const engine = FiltersEngine.parse(lists.map((path) => readFileSync(path, "utf8")).join("\n"), { loadCosmeticFilters: false });
/** @type {{url: string, source: string, type: string}[]} */
const cases = readFileSync(casesFile, "utf8").trim().split("\n").map((line) => JSON.parse(line));

let seconds = Infinity;
let blocked = 0;
for (let round = 0; round < Number(rounds); round++) {
  const start = process.cpuUsage();
  blocked = 0;
  for (const { url, source, type } of cases) {
    if (engine.match(Request.fromRawDetails({ url, sourceUrl: source, type })).match) blocked++;
  }
  const { user, system } = process.cpuUsage(start);
  seconds = Math.min(seconds, (user + system) / 1e6);
}
console.log(JSON.stringify({ seconds, blocked }));
