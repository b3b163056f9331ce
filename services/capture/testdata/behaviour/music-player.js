{
  const context = new AudioContext();
  const analyser = context.createAnalyser();
  context.createMediaElementSource(new Audio()).connect(analyser).connect(context.destination);
  context.createScriptProcessor(4096, 1, 1);
  analyser.getFloatFrequencyData(new Float32Array(analyser.frequencyBinCount));
}
