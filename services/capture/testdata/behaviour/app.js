// A framework hears every event at the root, and watches for new elements.
document.body.attributes;
new MutationObserver(() => {}).observe(document.body, { childList: true, subtree: true });
for (const type of ["mousemove", "scroll", "click", "input"]) document.addEventListener(type, () => {});
