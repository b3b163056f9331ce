{
  // A chart with labels, which is then exported.
  const context = document.createElement("canvas").getContext("2d");
  context.save();
  context.fillText("Quarterly revenue by region", 2, 15);
  context.restore();
  context.canvas.toDataURL();
}
