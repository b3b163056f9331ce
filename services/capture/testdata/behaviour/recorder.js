for (const element of document.querySelectorAll("*")) element.attributes;
new MutationObserver(() => {}).observe(document, { attributes: true, characterData: true, childList: true, subtree: true });
for (const type of ["mousemove", "scroll", "click", "input"]) document.addEventListener(type, () => {}, true);
