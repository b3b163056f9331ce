/* exported showBanner */

/**
 * Asks for consent, unless the visitor has answered. Each answer loads its own scripts.
 * @param {{accept: string[], reject?: string[], noReject?: boolean, stuck?: boolean}} site
 */
function showBanner(site) {
  /** @param {string[]} scripts */
  const load = (scripts) => scripts.forEach((src) => document.head.append(Object.assign(document.createElement("script"), { src })));
  const answers = { "Accept all": site.accept, ...(!site.noReject && { "Reject all": site.reject ?? [] }) };
  const earlier = Object.entries(answers).find(([label]) => document.cookie.includes(`consent=${label[0]}`));
  if (earlier) return load(earlier[1]);
  const banner = document.createElement("aside");
  banner.style.cssText = "position: fixed; inset: auto 0 0; padding: 1em; background: #222; color: #fff";
  banner.append("We use cookies to measure visits and to personalise advertising. ");
  for (const [label, scripts] of Object.entries(answers)) {
    const button = banner.appendChild(document.createElement("button"));
    button.append(label);
    button.onclick = () => {
      if (site.stuck && scripts !== site.accept) return;
      document.cookie = `consent=${label[0]}; path=/; max-age=15552000`;
      banner.remove();
      load(scripts);
    };
  }
  document.body.append(banner);
}
