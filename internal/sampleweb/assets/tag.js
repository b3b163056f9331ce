/* exported runTag */

/**
 * Acts as a third party's script: keeps an identifier, loads more, and reports home.
 * @param {{load?: string[], beacon?: string, cookie?: string, store?: string}} tag
 */
function runTag(tag) {
  const id = `sample.${location.hostname}`;
  if (tag.cookie) document.cookie = `${tag.cookie}=${id}; path=/; max-age=31536000`;
  if (tag.store) localStorage.setItem(tag.store, id);
  for (const url of tag.load ?? []) {
    const path = new URL(url).pathname;
    const element = document.createElement(path.endsWith(".js") ? "script" : path.endsWith(".html") ? "iframe" : "img");
    element.src = url;
    element.hidden = true;
    document.documentElement.append(element);
  }
  if (tag.beacon) navigator.sendBeacon(tag.beacon, `id=${id}`);
}
