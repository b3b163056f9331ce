package capture

import (
	"context"
	"io"
	"net/http"
	"net/url"

	"github.com/temoto/robotstxt"

	"github.com/onlooker/onlooker/internal/version"
)

const (
	robotName = "Onlooker"
	// maxRobotsBytes is the least that RFC 9309 says a crawler must read.
	maxRobotsBytes = 500 << 10
)

// robotsForbid returns why robots.txt forbids a visit to target, or "" if it does not.
// If the server cannot be spoken to, the visit goes ahead and finds out why.
func robotsForbid(ctx context.Context, client *http.Client, target *url.URL) string {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.ResolveReference(&url.URL{Path: "/robots.txt"}).String(), nil)
	if err != nil {
		return ""
	}
	request.Header.Set("User-Agent", robotName+"/"+version.Version)
	response, err := client.Do(request)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusInternalServerError {
		return "robots.txt gave " + response.Status + ", which forbids every visit"
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxRobotsBytes)) // the rules that came still count
	if rules, err := robotstxt.FromStatusAndBytes(response.StatusCode, body); err == nil && !rules.TestAgent(target.RequestURI(), robotName) {
		return "robots.txt forbids the visit"
	}
	return ""
}
