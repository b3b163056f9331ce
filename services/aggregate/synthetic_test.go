package aggregate

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/onlooker/onlooker/proto/onlooker/v1"
)

// The synthetic web of the benchmarks. A visit makes 80 requests after its first: 30 to the site, and 50 to 19 draws
// from 500,000 third-party hosts, by Zipf's law with an exponent of 1.1. Two hosts share a domain. Of the 3,000 most
// popular domains two in three are listed, and each owner has two. Names are random syllables, which compress no
// better than real ones. A visit leaves 12 cookies, half of them third parties', with names drawn in the same way.
const (
	syntheticHosts = 500_000
	listedDomains  = 3000
)

// word is a name of 8 to 12 letters that stands for a number.
func word(n uint64) string {
	random := rand.NewPCG(n, 7).Uint64()
	var name []byte
	for syllables := 4 + n%3; syllables > 0; syllables-- {
		name = append(name, "bcdfgklmnprstvxz"[random%16], "aeiouy"[random/16%6])
		random /= 96
	}
	return string(name)
}

func syntheticDomain(n uint64) string {
	return word(n) + []string{".com", ".net", ".com", ".io", ".com", ".se", ".co.uk"}[n%7]
}

func syntheticHost(n uint64) string {
	return []string{"www.", "cdn.", "static.", "api.", "pixel."}[n%5] + syntheticDomain(n/2)
}

// syntheticRules lists the trackers in Disconnect's format.
func syntheticRules(tb testing.TB) *pb.Rules {
	categories := map[string][]map[string]map[string][]string{}
	for n := uint64(0); n < listedDomains; n += 3 {
		category := []string{"Advertising", "Analytics", "Content", "Advertising", "Social"}[n%5]
		domains := map[string][]string{"https://" + syntheticDomain(n): {syntheticDomain(n), syntheticDomain(n + 1)}}
		categories[category] = append(categories[category], map[string]map[string][]string{"Org " + word(n+syntheticHosts): domains})
	}
	list := must(json.Marshal(map[string]any{"categories": categories}))(tb)
	return &pb.Rules{Trackers: []*pb.RuleFile{{Name: "services.json", Content: list}}}
}

func syntheticSite(n int) string {
	return syntheticDomain(uint64(n) + 2*syntheticHosts)
}

// syntheticVisit is the same for the same site and run.
func syntheticVisit(n, run int) *pb.Visit {
	r := rand.New(rand.NewPCG(uint64(n), uint64(run)))
	popular := rand.NewZipf(r, 1.1, 1, syntheticHosts-1)
	hosts := make([]string, 19)
	for i := range hosts {
		hosts[i] = syntheticHost(popular.Uint64())
	}
	v := frontPage(n, r)
	for i := range 80 {
		host := []string{"www.", "www.", "img."}[i%3] + v.GetSite().GetName()
		if i >= 30 {
			host = hosts[i%len(hosts)]
		}
		content := [][2]string{{"image/png", "image"}, {"text/javascript", "script"}, {"image/gif", "image"}, {"text/css", "stylesheet"},
			{"application/json", "xhr"}, {"font/woff2", "font"}}[r.IntN(6)]
		v.Requests = append(v.Requests, &pb.Request{
			Url:    "https://" + host + "/assets/v2/collect/bundle.min?id=" + word(r.Uint64()) + "&page=front&size=1920x1080",
			Method: "GET", Status: 200, MimeType: content[0], ResourceType: content[1],
		})
	}
	v.Jar, v.Storage, v.Servers = &pb.Jar{}, &pb.Storage{}, &pb.Servers{}
	for _, host := range slices.Concat(hosts[:6], slices.Repeat([]string{v.GetSite().GetName()}, 6)) {
		name := "_" + word(popular.Uint64() % 20_000)[:6]
		v.Jar.Cookies = append(v.Jar.Cookies, &pb.Cookie{Domain: host, Name: name, Value: fmt.Sprintf("%x", r.Uint64()), SetBy: "response", LifetimeDays: new(365.0)})
	}
	return v
}

func frontPage(n int, r *rand.Rand) *pb.Visit {
	name := syntheticSite(n)
	home := "https://www." + name + "/"
	return &pb.Visit{
		Site: &pb.Site{Name: name, Rank: new(uint32(n + 1))}, Condition: pb.DefaultCondition(), Outcome: pb.Outcome_OUTCOME_OK,
		Source: fmt.Sprintf("datasets/0123456789abcdef/visits/%s-%08x/%d-auto.har.gz", name, r.Uint32(), 1_790_000_000_000_000+r.Int64N(1e11)),
		Url:    home, Title: "Front page", StartTime: &timestamppb.Timestamp{Seconds: 1_790_000_000 + int64(n/40), Nanos: r.Int32N(1e9)},
		Recorder: &pb.Recorder{Program: "Onlooker 0.1.0", Browser: "Chromium 150.0.7000.100"},
		Requests: []*pb.Request{{Url: home, Method: "GET", Status: 200, MimeType: "text/html", ResourceType: "document", Navigation: true}},
	}
}

// fillerVisit makes one request, to a third party that few others have. It adds a site and rows at little cost.
func fillerVisit(n, _ int) *pb.Visit {
	v := frontPage(n, rand.New(rand.NewPCG(uint64(n), 0)))
	v.Requests = append(v.Requests, &pb.Request{Url: "https://" + syntheticHost(uint64(n%syntheticHosts)) + "/", Status: 200})
	return v
}
