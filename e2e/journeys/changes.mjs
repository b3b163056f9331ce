// An officer reads what has changed, follows the evidence, and sets a weekly schedule.
import assert from "node:assert/strict";
import { journey } from "./kit.mjs";

await journey(async ({ page, click, see, check, download }) => {
  await page.goto("/sign-in");
  await page.getByLabel("Token").fill(process.argv[3]);
  await click("Sign in");
  await page.waitForURL("/");
  await page.goto("/datasets/d/changes");
  await see("watched.example now contacts Google");
  await click("Evidence");
  await check("changes");
  assert.doesNotMatch(await download("HAR file of the earlier visit"), /google-analytics/);
  assert.match(await download("HAR file of the later visit"), /google-analytics/);

  await page.getByLabel("Visit every site again").selectOption("0 6 * * MON");
  await click("Set the schedule");
  await see("0 6 * * MON (Europe/Berlin)");
  await click("Evidence");
  await click("watched.example");
  await click("See the timeline");
  await see("watched.example now contacts Google");
  await check("timeline");
});
