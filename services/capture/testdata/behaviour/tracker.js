navigator.javaEnabled();
setTimeout(eval("() => screen.colorDepth"));
eval("screen.colorDepth\n//# sourceURL=https://a.example/own.js");
document.head.append(Object.assign(document.createElement("script"), { text: "setTimeout(() => screen.pixelDepth)" }));
{
  const frame = document.body.appendChild(document.createElement("iframe"));
  const vendor = Object.getOwnPropertyDescriptor(frame.contentWindow.Navigator.prototype, "vendor").get;
  frame.contentDocument.createElement("canvas").toDataURL();
  frame.remove();
  vendor.call(navigator);
  setTimeout(() => vendor.call(navigator));
}
{
  const frame = document.body.appendChild(document.createElement("iframe"));
  frame.contentDocument.open();
  frame.contentDocument.close();
  frame.contentWindow.navigator.vendorSub;
  frame.remove();
}
//# sourceURL=https://a.example/own.js
