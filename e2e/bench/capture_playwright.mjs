// The peer of BenchmarkCapture: one browser, and a context with a HAR for each site.
// Usage: node capture_playwright.mjs BROWSER PROXY CA_KEY_HASH CONCURRENCY WAIT_MS OUT_DIR SITE...
import { createRequire } from "node:module";

const { chromium } = createRequire(new URL("../../tools/", import.meta.url))("playwright-core");
const [executablePath, server, keyHash, concurrency, wait, out, ...sites] = process.argv.slice(2);

const browser = await chromium.launch({ executablePath, proxy: { server }, args: [`--ignore-certificate-errors-spki-list=${keyHash}`] });

async function work() {
  for (let site; (site = sites.shift()); ) {
    const context = await browser.newContext({ viewport: { width: 1366, height: 768 }, recordHar: { path: `${out}/${site}.har`, content: "omit" } });
    const page = await context.newPage();
    await page.goto(`https://${site}/`, { timeout: 120_000 });
    await page.waitForTimeout(Number(wait));
    await context.close();
  }
}

await Promise.all(Array.from({ length: Number(concurrency) }, work));
await browser.close();
