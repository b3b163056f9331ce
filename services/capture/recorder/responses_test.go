package recorder

import "testing"

func TestCertificatesAsTheBrowserReportsThem(t *testing.T) {
	details := `{"protocol":"TLS 1.3","subjectName":"a.example","sanList":["a.example","*.a.example"],"issuer":"An Authority","validFrom":1790000000,"validTo":1797776000}`
	got := certificates([]*hop{
		{request: request{URL: "http://a.example/"}, response: &response{}},
		{request: request{URL: "https://a.example/"}, response: &response{SecurityDetails: []byte(details)}},
	})["a.example"]
	if got.GetSubject() != "a.example" || got.GetIssuer() != "An Authority" || got.GetNames() != 2 || got.GetEndTime().GetSeconds() != 1797776000 {
		t.Errorf("got %v", got)
	}
}
