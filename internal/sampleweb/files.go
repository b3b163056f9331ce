package sampleweb

import (
	"cmp"
	"io"
	"mime"
	"net/http"
	"path"
	"strings"
)

// Files is a host of fixed files by path. A file that starts with "-> " redirects; any other path is an Asset.
type Files map[string]string

func (f Files) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Access-Control-Allow-Origin", "*")
	content, known := f[r.URL.Path]
	switch target, redirects := strings.CutPrefix(content, "-> "); {
	case !known:
		Asset(w, r)
	case redirects:
		http.Redirect(w, r, target, http.StatusFound)
	default:
		w.Header().Set("Content-Type", mime.TypeByExtension(cmp.Or(path.Ext(r.URL.Path), ".html")))
		_, _ = io.WriteString(w, content)
	}
}
