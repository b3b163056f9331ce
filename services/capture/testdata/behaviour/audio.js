/* global work */
{
  const context = new OfflineAudioContext(1, 500, 44100);
  const oscillator = context.createOscillator();
  oscillator.connect(context.createDynamicsCompressor()).connect(context.destination);
  oscillator.start();
  work.push(context.startRendering().then((buffer) => buffer.getChannelData(0)));
}
