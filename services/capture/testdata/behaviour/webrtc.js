/* global work */
{
  const peer = new RTCPeerConnection();
  peer.onicecandidate = () => {};
  peer.createDataChannel("");
  work.push(peer.createOffer());
}
