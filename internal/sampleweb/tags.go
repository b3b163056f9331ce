package sampleweb

import (
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// The URLs that sites embed. The host names are real; what is served under them is our imitation.
const (
	tagManager  = "https://www.googletagmanager.com/gtm.js?id=GTM-SAMPLE"
	analytics   = "https://www.google-analytics.com/analytics.js"
	adManager   = "https://securepubads.g.doubleclick.net/tag/js/gpt.js"
	adSense     = "https://pagead2.googlesyndication.com/pagead/js/adsbygoogle.js"
	metaPixel   = "https://connect.facebook.net/en_US/fbevents.js"
	tikTok      = "https://analytics.tiktok.com/i18n/pixel/events.js"
	linkedIn    = "https://snap.licdn.com/li.lms-analytics/insight.min.js"
	bing        = "https://bat.bing.com/bat.js"
	clarity     = "https://www.clarity.ms/tag/sample.js"
	hotjar      = "https://static.hotjar.com/c/hotjar-1.js"
	criteo      = "https://static.criteo.net/js/ld/ld.js"
	amazonAds   = "https://c.amazon-adsystem.com/aax2/apstag.js"
	taboola     = "https://cdn.taboola.com/libtrc/sample/loader.js"
	chartbeat   = "https://static.chartbeat.com/js/chartbeat.js"
	comscore    = "https://sb.scorecardresearch.com/beacon.js"
	hubSpot     = "https://js.hs-analytics.net/analytics/sample.js"
	siteimprove = "https://siteimproveanalytics.com/js/siteanalyze_1.js"
	cookiebot   = "https://consent.cookiebot.com/uc.js"
	oneTrust    = "https://cdn.cookielaw.org/scripttemplates/otSDKStub.js"
	stripe      = "https://js.stripe.com/v3/stripe.js"
	jsDelivr    = "https://cdn.jsdelivr.net/npm/carousel/carousel.js"
	cdnjs       = "https://cdnjs.cloudflare.com/ajax/libs/menu/menu.js"
	unlisted    = "https://t.audiencelab.example/a.js"
	fonts       = "https://fonts.googleapis.com/css2.css?family=Inter"
	youTube     = "https://www.youtube.com/embed/sample.html"
	oldCounter  = "http://c.statcounter.com/counter.gif"
)

// A tag is what a third party's script does when it runs. See assets/tag.js.
type tag struct {
	Load   []string `json:"load,omitempty"`
	Beacon string   `json:"beacon,omitempty"`
	Cookie string   `json:"cookie,omitempty"`
	Store  string   `json:"store,omitempty"`
	// Spy is where it sends typed text. Such a tag also fingerprints the browser.
	Spy string `json:"spy,omitempty"`
	// jQuery is the version of the imitation that it bundles, if any.
	jQuery string
}

// tags are by URL. A script that is not here does nothing.
var tags = map[string]tag{
	tagManager: {Load: []string{analytics, "https://googleads.g.doubleclick.net/pagead/conversion.gif"}},
	analytics:  {Beacon: "https://www.google-analytics.com/g/collect", Cookie: "_ga"},
	adManager: {Cookie: "__gads", Load: []string{
		"https://tpc.googlesyndication.com/safeframe/container.html", "https://ib.adnxs.com/getuid.gif",
		"https://fastlane.rubiconproject.com/a/api/fastlane.gif", "https://image2.pubmatic.com/AdServer/Pug.gif?partner_uid=" + visitorID("ib.adnxs.com"),
	}},
	adSense:     {Load: []string{"https://googleads.g.doubleclick.net/pagead/ads.html"}},
	metaPixel:   {Cookie: "_fbp", Load: []string{"https://www.facebook.com/tr/?id=1&ev=PageView"}},
	tikTok:      {Cookie: "_ttp", Beacon: "https://analytics.tiktok.com/api/v2/pixel"},
	linkedIn:    {Load: []string{"https://px.ads.linkedin.com/collect.gif"}},
	bing:        {Cookie: "_uetvid", Store: "_uetsid", Load: []string{"https://bat.bing.com/action/0.gif", clarity}},
	clarity:     {Cookie: "_clck", Beacon: "https://k.clarity.ms/collect"},
	hotjar:      {Cookie: "_hjSessionUser_1", Store: "hjViewportId", Load: []string{"https://script.hotjar.com/modules.js"}},
	criteo:      {Store: "cto_bundle", Load: []string{"https://gum.criteo.com/syncframe.html"}},
	amazonAds:   {jQuery: "3.4.1", Load: []string{"https://aax.amazon-adsystem.com/e/dtb/bid.gif"}},
	jsDelivr:    {jQuery: "1.12.4"},
	cdnjs:       {jQuery: "3.7.1"},
	taboola:     {jQuery: "2.2.4", Store: "taboola global:user-id", Load: []string{"https://trc.taboola.com/sample/log.gif"}},
	chartbeat:   {Cookie: "_cb", Load: []string{"https://ping.chartbeat.net/ping.gif"}},
	comscore:    {Load: []string{"https://sb.scorecardresearch.com/b.gif"}},
	hubSpot:     {Cookie: "hubspotutk", Load: []string{"https://track.hubspot.com/__ptq.gif"}},
	siteimprove: {Cookie: "nmstat", Load: []string{"https://1.global.siteimproveanalytics.io/image.gif"}},
	unlisted:    {Cookie: "al_id", Beacon: "https://t.audiencelab.example/hit", Spy: "https://t.audiencelab.example/lead"},
}

//go:embed assets/tag.js
var tagScript string

// thirdParties returns the hosts behind the given URLs and behind everything that a tag loads.
func thirdParties(embedded []string) map[string]Host {
	byPath := map[string]tag{}
	for address, t := range tags {
		path, _, _ := strings.Cut(address, "?")
		byPath[path] = t
		embedded = slices.Concat(embedded, t.Load, []string{t.Beacon})
	}
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if t, ok := byPath["https://"+r.Host+r.URL.Path]; ok {
			serveTag(w, t)
			return
		}
		if kindOf(r.URL.Path) == "image" && r.TLS != nil {
			http.SetCookie(w, &http.Cookie{Name: "uid", Value: visitorID(r.Host), Path: "/", MaxAge: 365 * 24 * 3600, Secure: true, SameSite: http.SameSiteNoneMode})
		}
		Asset(w, r)
	})
	hosts := map[string]Host{}
	for _, address := range slices.Concat(embedded, slices.Collect(maps.Keys(tags))) {
		if u, err := url.Parse(address); err == nil && u.Host != "" {
			hosts[u.Host] = Host{Handler: handler}
		}
	}
	return hosts
}

// visitorID is what a third party's pixel knows every visitor by.
func visitorID(host string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(host))) }

func serveTag(w http.ResponseWriter, t tag) {
	config, _ := json.Marshal(t) // strings always encode
	w.Header().Set("Content-Type", "text/javascript")
	if t.jQuery != "" {
		_, _ = fmt.Fprint(w, JQuery(t.jQuery))
	}
	_, _ = fmt.Fprintf(w, "{\n%s\nrunTag(%s);\n}\n", tagScript, config)
}
