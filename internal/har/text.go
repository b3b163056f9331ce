package har

import (
	"encoding/base64"
	"encoding/json"
	"strconv"
	"strings"

	"golang.org/x/net/html"
)

// Bodies are most of a file, so only a page small enough to be parked or a placeholder has its words read.
const (
	smallPageRequests = 50
	smallPageSize     = 32 << 10
	maxText           = 2000
)

// words returns the landing page's own title and the start of its visible text, where the file has its body.
func (l *load) words(file []byte) (title, text string) {
	landing := l.landing()
	size, _ := strconv.ParseFloat(string(landing.Response.Content.Size), 64)
	if landing.number == 0 || len(l.entries) > smallPageRequests || size > smallPageSize || !strings.Contains(landing.mediaType(), "html") {
		return "", ""
	}
	var bodies struct {
		Log struct {
			Entries []struct {
				Response struct {
					Content struct {
						// Only one text is wanted, and unescaping the rest would cost more than the whole first reading.
						Text     json.RawMessage
						Encoding scalar
					}
				}
			}
		}
	}
	if decode(file, &bodies) != nil || landing.number > len(bodies.Log.Entries) {
		return "", ""
	}
	content := bodies.Log.Entries[landing.number-1].Response.Content
	var body string
	if decode(content.Text, &body) != nil {
		return "", ""
	}
	if content.Encoding == "base64" {
		decoded, _ := base64.StdEncoding.DecodeString(body) // what comes before any damage will do
		body = string(decoded)
	}
	return visibleText(body)
}

func visibleText(document string) (title, text string) {
	tokens, inside := html.NewTokenizer(strings.NewReader(document)), ""
	for len(text) < maxText {
		switch tokens.Next() {
		case html.ErrorToken:
			return title, strings.TrimSpace(text)
		case html.StartTagToken:
			name, _ := tokens.TagName()
			inside = string(name)
		case html.TextToken:
			words := strings.Join(strings.Fields(string(tokens.Text())), " ")
			switch {
			case inside == "title" && title == "":
				title = words
			case words != "" && inside != "title" && inside != "script" && inside != "style" && inside != "noscript":
				text += words + " "
			}
		default:
			inside = ""
		}
	}
	return title, text[:maxText]
}
