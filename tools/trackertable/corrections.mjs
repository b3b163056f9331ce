// Onlooker's corrections to third-party-web, which was made to measure page speed. They are model-labelled.

/**
 * The entities and companies that belong to each owner.
 * @type {Record<string, string[]>}
 */
export const owners = {
  Adobe: ["Adobe Systems", "Adobe Business Catalyst", "Marketo"],
  Amazon: ["Amazon Ads", "Amazon Pay", "Amazon Web Services", "Twitch"],
  Automattic: ["WordPress"],
  ByteDance: ["ByteDance Ltd"],
  Cloudflare: ["Cloudflare CDN"],
  Comscore: ["comScore", "Scorecard Research", "Proximic (ComScore)"],
  Contentsquare: ["ContentSquare", "Hotjar"],
  Google: ["YouTube", "Firebase", "Blogger", "Google FundingChoices"],
  HubSpot: ["Hubspot"],
  jsDelivr: ["JSDelivr CDN"],
  LiveRamp: ["LiveRamp IdentityLink"],
  Magnite: ["Rubicon Project"],
  Meta: ["Facebook", "Instagram"],
  Microsoft: ["Bing Ads", "LinkedIn", "LinkedIn Ads", "AppNexus", "GitHub", "Skype"],
  OneTrust: ["Optanon", "OneTrust CMP"],
  PubMatic: ["Pubmatic"],
  Salesforce: ["Salesforce.com", "Salesforce Commerce Cloud"],
  Trustpilot: ["Trust Pilot"],
  Usercentrics: ["Cookiebot", "Cookiebot CMP"],
  X: ["Twitter"],
  Yahoo: ["Yahoo!", "AOL / Oath / Verizon Media", "Adtech (AOL)"],
};

/**
 * The entities that belong in another category.
 * @type {Record<string, string[]>}
 */
export const categories = {
  analytics: ["Clarity", "Scorecard Research"],
  advertising: ["freewheel.tv", "Revcontent", "AdMan"],
  consent: ["Cookiebot"],
  content: ["Judge.me", "Trust Pilot"],
};

// Hosting domains. What is served from them is a customer's, so naming the landlord would accuse the wrong company.
export const removed = [
  "*.github.io",
  "*.blogspot.com",
  "*.amazonaws.com",
  "*.elasticbeanstalk.com",
  "cloudfront.net",
  "*.azurewebsites.net",
  "*.azureedge.net",
  "*.trafficmanager.net",
  "*.windows.net",
  "*.msecnd.net",
  "*.wpengine.com",
  "*.rackcdn.com",
  "*.llnwd.net",
];

// Google's remarketing pixels go to the search domain of the visitor's country.
const googleDomains = (
  "com ae at be bg ca ch cl cz de dk ee es fi fr gr hr hu ie is it lt lu lv nl no pl pt ro rs ru se si sk " +
  "co.id co.il co.in co.jp co.kr co.nz co.th co.uk co.za " +
  "com.ar com.au com.br com.co com.cy com.hk com.mt com.mx com.my com.ph com.sg com.tr com.tw com.ua com.vn"
)
  .split(" ")
  .map((suffix) => `google.${suffix}`);

/**
 * New and replaced entries: an owner, a category and patterns. "*.a.com" covers a.com and its subdomains.
 * @type {[string, string, string][]}
 */
export const entries = [
  ["Act-On", "advertising", "*.actonservice.com *.actonsoftware.com"],
  ["AdaptMX", "advertising", "*.a-mo.net"],
  ["Adnuntius", "advertising", "*.adnuntius.com"],
  ["Adobe", "advertising", "*.demdex.net *.everesttech.net"],
  ["Adobe", "analytics", "*.adobedc.net"],
  ["Adobe", "other", "*.adobe.com"],
  ["Adtelligent", "advertising", "*.adtelligent.com"],
  ["Ahrefs", "analytics", "analytics.ahrefs.com"],
  ["Aniview", "advertising", "*.aniview.com"],
  ["AT Internet", "analytics", "*.at-o.net"],
  ["AudioEye", "other", "*.audioeye.com"],
  ["Blockthrough", "advertising", "*.btloader.com"],
  ["Bunny.net", "content", "fonts.bunny.net"],
  ["ByteDance", "advertising", "analytics.tiktok.com *.tiktokw.us"],
  ["Cloudflare", "analytics", "static.cloudflareinsights.com *.cloudflareinsights.com"],
  ["Cloudflare", "other", "*.cloudflare.com"],
  ["CookieYes", "consent", "*.cookieyes.com *.cdn-cookieyes.com"],
  ["Criteo", "advertising", "*.dnsdelegation.io *.storetail.io"],
  ["Datadog", "analytics", "*.datadoghq-browser-agent.com"],
  ["Eskimi", "advertising", "*.eskimi.com"],
  ["Eulerian", "analytics", "*.eulerian.net"],
  ["Google", "advertising", "*.adtrafficquality.google"],
  ["Google", "advertising", googleDomains.map((d) => `www.${d}/pagead/ www.${d}/ads/ www.${d}/ccm/`).join(" ")],
  ["Google", "analytics", "*.analytics.google.com"],
  ["Google", "analytics", "*.merchant-center-analytics.goog"],
  ["Google", "content", "*.googleusercontent.com"],
  ["Google", "content", "*.gstatic.com *.youtu.be"],
  ["Google", "other", "identitytoolkit.googleapis.com csp.withgoogle.com"],
  ["Google", "other", googleDomains.map((d) => `*.${d}`).join(" ")],
  ["hCaptcha", "other", "*.hcaptcha.com"],
  ["ID5", "advertising", "*.id5-sync.com *.eu-1-id5-sync.com"],
  ["Ingenious Technologies", "advertising", "*.affex.org"],
  ["LiveRamp", "advertising", "*.pippio.com"],
  ["Meta", "social", "*.fb.com *.whatsapp.com *.whatsapp.net"],
  ["Microsoft", "advertising", "bat.bing.com *.bat.bing.net"],
  ["Microsoft", "content", "*.s-msft.com *.s-msn.com media.licdn.com static.licdn.com"],
  ["Microsoft", "other", "*.microsoft.com *.live.com *.office.com *.microsoftonline.com"],
  ["Microsoft", "social", "*.linkedin.com"],
  ["MNTN", "advertising", "*.mountain.com"],
  ["Opera", "advertising", "*.adx.opera.com *.oa.opera.com"],
  ["Opera", "other", "*.opera.com"],
  ["Osano", "consent", "*.osano.com"],
  ["Primis", "advertising", "*.primis.tech"],
  ["Raptive", "advertising", "*.adthrive.com"],
  ["Rich Audience", "advertising", "*.richaudience.com"],
  ["RTB House", "advertising", "*.rtbhouse.com *.creativecdn.com"],
  ["Shopify", "other", "*.shop.app"],
  ["Siteimprove", "analytics", "*.siteimproveanalytics.com *.siteimproveanalytics.io"],
  ["Smile Wanted", "advertising", "*.smilewanted.com"],
  ["Squarespace", "content", "*.squarespace-cdn.com *.sqspcdn.com"],
  ["Temu", "advertising", "www.temu.com/api/adx/"],
  ["Temu", "other", "*.temu.com"],
  ["Usercentrics", "consent", "*.cookiebot.eu"],
  ["UserWay", "other", "*.userway.org"],
  ["Webflow", "content", "*.website-files.com"],
  ["Wikimedia Foundation", "content", "*.wikimedia.org *.wikipedia.org"],
  ["Wizaly", "analytics", "*.wizaly.com"],
  ["X", "social", "*.twitter.com *.x.com"],
  ["Yandex", "advertising", "yandex.ru/ads/ yandex.ru/an/"],
  ["Yandex", "other", "*.yandex.ru *.yandex.com"],
  ["ZoomInfo", "advertising", "*.zi-scripts.com"],
];
