navigator.hardwareConcurrency;
self.postMessage?.("ready");
self.onconnect = (event) => event.ports[0].postMessage("ready");
