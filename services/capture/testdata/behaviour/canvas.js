{
  const context = document.createElement("canvas").getContext("2d");
  context.fillText("Cwm fjordbank glyphs", 2, 15);
  context.canvas.toDataURL();
}
