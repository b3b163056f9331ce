{
  // It fits a headline by trying sizes, and lays out a menu of fonts, each under its own name.
  const context = document.createElement("canvas").getContext("2d");
  for (let i = 1; i < 80; i++) {
    context.font = `bold ${i}px serif`;
    context.measureText("A headline");
    context.font = `12px "Family ${i}"`;
    context.measureText(`Family ${i}`);
  }
}
