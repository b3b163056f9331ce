package classify

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	pb "github.com/onlooker/onlooker/proto/onlooker/v1"
)

func TestNewRefuses(t *testing.T) {
	newer := &pb.Rules{}
	newer.ProtoReflect().SetUnknown([]byte{0xf8, 0x07, 1})
	for cause, rules := range map[string]*pb.Rules{
		`not "final"`:                      {FirstParty: "final"},
		`not "private"`:                    {Suffixes: "private"},
		"newer Onlooker":                   newer,
		"at most 32 MB":                    {Filters: files(strings.Repeat("x", MaxRuleBytes))},
		"tracker list ours: it is empty":   {Trackers: files("\uFEFF \n")},
		"it has no entries":                {Trackers: files(`{"categories": {"Advertising": []}}`)},
		"cut short":                        {Trackers: files(`{"categories": {"Adv`)},
		`no "categories"`:                  {Trackers: files(`{"log": {}}`)},
		"not Disconnect's services":        {Trackers: files(`{"categories": {"1": "ads"}, "trackers": {}}`)},
		`its "default" is ""`:              {Trackers: files(`{"trackers": {"a.example": {"name": "A"}}}`)},
		"belongs in --filters":             {Trackers: files("||a.example^")},
		"web page":                         {Filters: files("<!doctype html><p>Sign in")},
		"not text":                         {Filters: files("PK\x03\x04\x00\x00")},
		"belongs in --trackers":            {Filters: files(`{"categories": {}}`)},
		"additions ours: it has no usable": {Additions: files("a.example\nb.example")},
	} {
		if _, err := New(rules); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func TestWhichListsApply(t *testing.T) {
	const row = "a.example, Bücher, social"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(row)
	v := visit("https://site.example/", "https://a.example/", "https://www.google-analytics.com/")
	for name, c := range map[string]struct {
		rules *pb.Rules
		want  string
	}{
		"additions add to the built-in table": {&pb.Rules{Additions: files(row)}, "Bücher Google"},
		"as Windows saves them":               {&pb.Rules{Additions: files(utf16)}, "Bücher Google"},
		"and win over it":                     {&pb.Rules{Additions: files("google-analytics.com, Alphabet, other")}, "Alphabet"},
		"a tracker list replaces it":          {&pb.Rules{Trackers: files(`{"categories": {"Social": [{"A": {"": ["a.example"]}}]}}`)}, "A"},
		"an owner list does not":              {&pb.Rules{Trackers: files(`{"entities": {"A": {"resources": ["a.example"]}}}`)}, "Google"},
	} {
		if got := strings.Join(classifier(t, c.rules).Visit(v).Summary.Organizations, " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestRevisionFollowsWhatMatters(t *testing.T) {
	of := func(rules *pb.Rules) string { return classifier(t, rules).Info().Revision }
	renamed := files("||a.example^")
	renamed[0].Name = "other"
	if of(nil) != of(&pb.Rules{FirstParty: "landing", Suffixes: "all"}) || of(&pb.Rules{Filters: renamed}) != of(&pb.Rules{Filters: files("||a.example^")}) {
		t.Error("equal rules have different revisions")
	}
	seen := map[string]bool{}
	for _, rules := range []*pb.Rules{nil, {FirstParty: "origin"}, {Suffixes: "icann"}, {Filters: renamed}, {Filters: files("||b.example^")}, {Additions: files("a.example,,other")}} {
		if seen[of(rules)] {
			t.Errorf("%v has the revision of other rules", rules)
		}
		seen[of(rules)] = true
	}
}
