{
  const span = document.body.appendChild(document.createElement("span"));
  span.textContent = "wwwwwiil";
  for (let i = 0; i < 50; i++) {
    span.style.fontFamily = `"Family ${i}", serif`;
    span.offsetWidth;
  }
}
