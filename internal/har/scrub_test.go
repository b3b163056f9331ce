package har_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/onlooker/onlooker/internal/har"
	pb "github.com/onlooker/onlooker/proto/onlooker/v1"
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

func TestScrubTakesEverySpellingThatReadDoes(t *testing.T) {
	data := []byte(`{"Log":{"Pages":[{"Id":"1","Title":"http://me:SECRET@a.test/"}],"Entries":[
		{"Request":{"Url":"http://me:SECRET@a.test/","Cookies":{"kept1":"SECRET"},
			"Headers":[{"Name":"Cookie","Value":"kept2=SECRET"},{"key":"Authorization","value":"SECRET"},{"name":"Cookie:","values":["kept3=SECRET"]}]},
		"Response":{"Status":301,"Headers":[{"Name":"Location","Value":"https://me:SEC@RET@a.test/"},{"NAME":"Set-Cookie","VALUE":"kept4=SECRET"}]}},
		{"Request":{"Url":"https://me:SEC@RET@a.test/"},"Response":{"Status":200}},
		{"Request":{"Url":"https://t.test:8443/@kept5"},"Response":{"Status":200}}]}}`)
	clean, err := har.Scrub(data)
	if text := string(clean); err != nil || strings.Contains(text, "RET") || strings.Count(text, "kept") != 5 {
		t.Errorf("got %s, %v; want no secret and five harmless words", text, err)
	}
	visit := mustRead(t, data)
	if text := visit.String(); strings.Contains(text, "RET") || !visit.GetOutcome().Loaded() {
		t.Errorf("the visit shows a password, or did not load: %s", text)
	}
	checkScrubKeepsVisit(t, data, visit)
}

func TestScrubJarsKeepsOnlyTheValuesThatWereSent(t *testing.T) {
	const log = `"_format":1,"entries":[{"request":{"url":"https://t.test/?id=a1b2c3d4e5"}}],
		"_visit":{"site":{"name":"a.test"},"condition":{},"outcome":"OUTCOME_OK",
			"jar":{"cookies":[{"name":"shared","value":"v1.a1b2c3d4e5"},{"name":"session","value":"SECRET12345"}]},
			"consent":{"jar_before":{"cookies":[{"name":"early","value":"SECRET"}]}}}`
	data := []byte(`{"log":{` + log + `,"_visitRepeats":[{"log":{` + log + `}}]}}`)
	clean, err := har.ScrubJars(data, mustRead(t, data))
	if text := string(clean); err != nil || strings.Contains(text, "SECRET") || strings.Count(text, "v1.a1b2c3d4e5") != 2 {
		t.Fatalf("got %s, %v; want only the shared value, in the visit and its repeat", text, err)
	}
	if jar := mustRead(t, clean).GetJar(); len(jar.GetCookies()) != 2 {
		t.Errorf("the jar is %v, want both cookies", jar)
	}
}

func TestScrubJarsRefusesAJarThatItCannotSearch(t *testing.T) {
	visit := &pb.Visit{Jar: &pb.Jar{}}
	for i := range 30000 {
		visit.Jar.Cookies = append(visit.Jar.Cookies, &pb.Cookie{Value: fmt.Sprintf("a1b2c3d4e5f6g7h8i9j0k%dz", i)})
	}
	if _, err := har.ScrubJars([]byte(`{"log":{}}`), visit); err == nil || !strings.Contains(err.Error(), "too many identifiers") {
		t.Errorf("got the error %v", err)
	}
}
