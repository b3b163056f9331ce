/* global work */
{
  const peer = new RTCPeerConnection();
  peer.addEventListener("icecandidate", () => {});
  peer.createDataChannel("chat");
  peer.addTransceiver("video");
  work.push(peer.createOffer());
}
