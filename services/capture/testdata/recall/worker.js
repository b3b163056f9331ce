const kind = location.search.slice(1);
fetch(`THIRD/r/worker-${kind}`);
if (kind !== "module") importScripts(`THIRD/r/imported-${kind}.js`);
if (kind === "dedicated") new Worker("/worker.js?nested");
