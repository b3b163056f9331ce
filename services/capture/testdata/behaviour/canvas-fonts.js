{
  const context = document.createElement("canvas").getContext("2d");
  for (let i = 0; i < 50; i++) {
    context.font = `72px "Family ${i}", monospace`;
    context.measureText("mmmmmlli");
  }
}
