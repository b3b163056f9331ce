/* global work */
{
  // It renders a sound ahead of time, draws its wave and plays it.
  const offline = new OfflineAudioContext(1, 500, 44100);
  offline.createOscillator().connect(offline.destination);
  work.push(offline.startRendering().then((buffer) => {
    buffer.getChannelData(0);
    new AudioBufferSourceNode(new AudioContext(), { buffer }).start();
  }));
}
