{
  const context = new AudioContext();
  const analyser = context.createAnalyser();
  context.createOscillator().connect(analyser).connect(context.createScriptProcessor(4096, 1, 1));
  analyser.getFloatFrequencyData(new Float32Array(analyser.frequencyBinCount));
}
