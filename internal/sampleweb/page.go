package sampleweb

import (
	_ "embed"
	"hash/crc32"
	"html/template"
	"io"
	"net/http"
	"slices"
	"strings"
)

var (
	//go:embed assets/page.html
	pageSource   string
	pageTemplate = template.Must(template.New("page").Parse(pageSource))
	//go:embed assets/site.css
	stylesheet string
)

// Page is an ordinary site: a front page and its sections, all with the same third parties.
// The sections of a site with a tag manager have two more, for a deep crawl to find.
type Page struct {
	Title    string
	Sections []string
	// Embeds are URLs. Each is embedded as its ending suggests: .js, .css, .html or an image.
	Embeds []string
}

// Embedded returns the embeds of one kind, for the template.
func (p Page) Embedded(kind string) (urls []string) {
	for _, address := range p.Embeds {
		if path, _, _ := strings.Cut(address, "?"); kindOf(path) == kind {
			urls = append(urls, address)
		}
	}
	return urls
}

// Hue gives each site its own colour.
func (p Page) Hue() uint32 { return crc32.ChecksumIEEE([]byte(p.Title)) % 360 }

func (p Page) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case strings.HasSuffix(r.URL.Path, "/"):
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		http.SetCookie(w, &http.Cookie{Name: "session", Value: "sample-session", Path: "/", HttpOnly: true})
		if r.URL.Path != "/" && slices.Contains(p.Embeds, tagManager) {
			p.Embeds = slices.Concat(p.Embeds, []string{unlisted, chartbeat})
		}
		_ = pageTemplate.Execute(w, p) // it fails only if the client has gone
	case r.URL.Path == "/app.js" && banners[r.Host].Accept != nil:
		banners[r.Host].ServeHTTP(w, r)
	case r.URL.Path == "/site.css":
		w.Header().Set("Content-Type", "text/css")
		_, _ = io.WriteString(w, stylesheet)
	case r.URL.Path == "/robots.txt":
		http.NotFound(w, r)
	default:
		Asset(w, r)
	}
}

// HTML answers the front page with a fixed status and document, and other paths with an Asset.
func HTML(status int, document string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/" {
			Asset(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, `<!doctype html><link rel="icon" href="data:,">`+document)
	})
}

// httpsOnly redirects plain HTTP to HTTPS, as most sites do.
func httpsOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.TLS == nil {
			http.Redirect(w, r, "https://"+r.Host+r.URL.RequestURI(), http.StatusMovedPermanently)
			return
		}
		next.ServeHTTP(w, r)
	})
}
