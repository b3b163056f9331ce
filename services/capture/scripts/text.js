/* exported run */

/** Returns the page's title and the start of its visible text. */
function run() {
  /** @param {unknown} text */
  const tidy = (text) => String(text ?? "").slice(0, 20000).replace(/\s+/g, " ").trim().slice(0, 1000);
  return { title: tidy(document.title), text: tidy(document.body?.innerText) };
}
