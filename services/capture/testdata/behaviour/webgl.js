{
  const gl = document.createElement("canvas").getContext("webgl");
  gl.getParameter(gl.getExtension("WEBGL_debug_renderer_info").UNMASKED_RENDERER_WEBGL);
  for (const name in gl) if (/^MAX_|_BITS$|_RANGE$/.test(name)) gl.getParameter(gl[name]);
}
