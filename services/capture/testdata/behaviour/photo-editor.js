{
  // It tests for emoji by one pixel, saves a captioned photograph, and makes a thumbnail with no text.
  const context = document.createElement("canvas").getContext("2d");
  context.fillText("A caption for the photograph", 2, 15);
  context.getImageData(0, 0, 1, 1);
  context.canvas.toDataURL("image/jpeg");
  context.canvas.width = 100;
  context.fillRect(0, 0, 50, 50);
  context.canvas.toDataURL();
}
