package har_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestInferredNodes(t *testing.T) {
	stack := `{"type": "script", "stack": {"callFrames": [], "parent": {"callFrames": [{"url": ""}, {"url": "https:\/\/t.example/old.js"}, {"url": "https://a.example/"}]}}}`
	// Each wants a creator, its callers, a document and a link.
	rows := []struct{ url, media, redirect, referer, initiator, want string }{
		{"https://a.example/", "text/html", "", "", "null", "0 [] 0 unknown"},
		{"https://a.example/a.css", "text/css", "", "https://a.example/", `{"type": "parser", "url": "https://a.example/"}`, "1 [] 1 markup"},
		{"https://a.example/a.png", "image/png", "", "https://a.example/a.css", `"https://a.example/a.css"`, "2 [] 1 css"},
		{"https://t.example/old.js", "", "/new.js", "https://a.example/", "{}", "1 [] 1 referer"},
		{"https://t.example/new.js", "text/javascript", "", "https://a.example/", "{}", "4 [] 1 redirect"},
		{"https://f.example/frame?x", "text/html", "", "https://a.example/", stack, "5 [1] 1 script"},
		{"https://u.example/p.gif", "image/gif", "", "https://f.example/", "7", "6 [] 6 referer"},
		{"https://u.example/q.gif", "image/gif", "", "https://elsewhere.example/", `{"url": 3}`, "1 [] 1 unknown"},
	}
	for _, header := range []string{`{"name": "Referer", "value": %q}`, `{"value":%q,"name":"referer"}`} {
		var entries []string
		for _, r := range rows {
			entries = append(entries, fmt.Sprintf(`{"request": {"method": "GET", "url": %q, "headers": [`+header+`]}, "_initiator": %s,
				"response": {"status": %d, "redirectURL": %q, "content": {"mimeType": %q}}}`, r.url, r.referer, r.initiator, 200+102*min(1, len(r.redirect)), r.redirect, r.media))
		}
		visit := mustRead(t, []byte(`{"log": {"entries": [`+strings.Join(entries, ",")+`]}}`))
		for i, r := range visit.Requests {
			if got := fmt.Sprint(r.Node.Creator, r.Node.Callers, r.Node.Document) + " " + r.Node.Link; got != rows[i].want || !visit.NodesInferred {
				t.Errorf("%s: %s, want %s", r.Url, got, rows[i].want)
			}
		}
	}
}
