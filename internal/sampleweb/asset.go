package sampleweb

import (
	"io"
	"net/http"
	"path"
)

const (
	pixel   = "GIF89a\x01\x00\x01\x00\x80\x00\x00\x00\x00\x00\xff\xff\xff!\xf9\x04\x01\x00\x00\x00\x00,\x00\x00\x00\x00\x01\x00\x01\x00\x00\x02\x01D\x00;"
	picture = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 9"><path d="M0 9 5 3l3 4 3-2 5 4z" opacity=".2"/></svg>`
)

// Asset answers with a small valid file of the kind that the path's ending names, or else a pixel.
func Asset(w http.ResponseWriter, r *http.Request) {
	contentType, body := "image/gif", pixel
	switch path.Ext(r.URL.Path) {
	case ".js":
		contentType, body = "text/javascript", "\n"
	case ".css":
		contentType, body = "text/css", "\n"
	case ".html":
		contentType, body = "text/html", "<!doctype html><title>Frame</title>"
	case ".svg":
		contentType, body = "image/svg+xml", picture
	}
	w.Header().Set("Content-Type", contentType)
	_, _ = io.WriteString(w, body)
}

// kindOf says how a page embeds a path: as a "script", "style", "frame" or "image".
func kindOf(urlPath string) string {
	switch path.Ext(urlPath) {
	case ".js":
		return "script"
	case ".css":
		return "style"
	case ".html":
		return "frame"
	default:
		return "image"
	}
}
