package har_test

import (
	"strings"
	"testing"

	"github.com/onlooker/onlooker/internal/har"
)

func TestScrub(t *testing.T) {
	data := []byte(`{"log":{
	"pages":[{"id":"1","title":"Cookie: a recipe","_cookies":"[{\"name\":\"kept1\",\"value\":\"SECRET\"}]"},{"_cookies":[{"name":"kept2","value":"SECRET"}]}],
	"entries":[{
		"request":{"url":"https://a.test/?token=kept3","cookies":[{"name":"kept4","value":"SECRET"}],"queryString":[{"name":"token","value":"kept5"}],
			"headersText":"GET / HTTP/1.1\r\nHost: kept6\r\nAuthorization: Basic SECRET\r\n",
			"headers":[{"name":"COOKIE","value":"kept7=SECRET; SECRET; kept8=SECRET=="},{"name":"authorization","value":"Bearer SECRET"},
				{"name":"Proxy-Authorization","value":"SECRET"},{"name":"X-Api-Key","value":"SECRET"},{"name":"x-csrf-token","value":"SECRET"},
				{"name":"X-Amz-Security-Token","value":["SECRET"]}]},
		"response":{"status":200,"bodySize":12345678901234567890,"cookies":[{"name":"kept9","value":"SECRET","domain":"kept10"}],
			"headers":[{"name":"Set-Cookie","value":"kept11=SECRET; Expires=Wed, 21 Oct 2026 07:28:00 GMT, kept12=SECRET; Path=/kept13\nkept14=SECRET"},
				{"name":"set-cookie","value":"SECRET; Secure"},{"name":"Access-Control-Allow-Credentials","value":"kept15"}]},
		"_headers":{"request":["cookie: kept16=SECRET","accept: kept17"],"response":["HTTP/1.1 200","Set-Cookie: kept18=SECRET; HttpOnly"]},
		"_requestHeaders":{"Cookie":"kept19=SECRET","Authorization":"SECRET"},
		"_rawHeaders":[["Cookie","kept20=SECRET"]],
		"_raw":"GET /\nCookie: a=SECRET"
	}]}}`)
	clean, err := har.Scrub(gzipped(data))
	if err != nil {
		t.Fatal(err)
	}
	text := string(clean)
	if strings.Contains(text, "SECRET") {
		t.Errorf("a secret is left in %s", text)
	}
	if got := strings.Count(text, "kept"); got != 20 || !strings.Contains(text, "21 Oct 2026") || !strings.Contains(text, "12345678901234567890") {
		t.Errorf("only %d of 20 harmless words, or not the date or the number, are left in %s", got, text)
	}
	checkScrubKeepsVisit(t, data, mustRead(t, data))
}
