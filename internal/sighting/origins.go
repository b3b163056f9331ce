package sighting

import (
	"net/http"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	pb "github.com/onlooker/onlooker/proto/onlooker/v1"
)

// maxScripts is how many scripts of a chain, and how many broken ones of a visit, are kept.
const maxScripts, maxBroken = 4, 100

// origin is what stands above a request in its chain.
type origin struct {
	// The first request to an advertiser, or nil.
	ad *pb.ClassifiedRequest
	// The digests of the first few scripts.
	scripts []uint32
}

// origins know where each of a visit's requests came from.
type origins struct {
	requests  []*pb.ClassifiedRequest
	byRequest map[*pb.ClassifiedRequest]origin
	byPlace   map[string]*pb.ClassifiedRequest // by address and by domain, once asked for
}

func originsOf(v *pb.ClassifiedVisit) *origins {
	nodes := v.GetTree().GetNodes()
	o := &origins{requests: v.GetRequests(), byRequest: make(map[*pb.ClassifiedRequest]origin, len(nodes))}
	handedDown := make([]origin, len(nodes))
	for i, n := range nodes {
		var from origin
		if n.Creator != nil && n.GetKind() != pb.KindPage {
			from = handedDown[n.GetCreator()]
		}
		if r := v.RequestOf(n); r != nil {
			o.byRequest[r] = from
			if from.ad == nil && n.GetKind() != pb.KindPage && advertises(r) {
				from.ad = r
			}
			if n.GetKind() == pb.KindScript && len(from.scripts) < maxScripts {
				from.scripts = append(slices.Clip(from.scripts), digest(r))
			}
		}
		handedDown[i] = from
	}
	return o
}

// advertises is false of a tag manager, whatever else it is listed as: what that loads is the site's own choice.
func advertises(r *pb.ClassifiedRequest) bool {
	categories := r.GetListing().GetCategories()
	return r.GetRelation() == pb.Relation_RELATION_EXTERNAL && slices.Contains(categories, "advertising") &&
		!slices.Contains(categories, "tag-manager") && r.GetDomain() != "googletagmanager.com" // which some lists call advertising
}

func (o *origins) of(r *pb.ClassifiedRequest) origin { return o.byRequest[r] }

// request finds the request for an address or, failing that, one to a domain. It prefers those outside advertisements.
func (o *origins) request(url, domain string) *pb.ClassifiedRequest {
	if o.byPlace == nil {
		o.byPlace = map[string]*pb.ClassifiedRequest{}
		for _, r := range o.requests {
			for _, place := range []string{withoutQuery(r.GetUrl()), r.GetDomain()} {
				if known := o.byPlace[place]; place != "" && (known == nil || o.of(known).ad != nil && o.of(r).ad == nil) {
					o.byPlace[place] = r
				}
			}
		}
	}
	if r := o.byPlace[withoutQuery(url)]; r != nil {
		return r
	}
	return o.byPlace[domain]
}

// broken lists the scripts that failed in a way that may pass. One that is not found has been taken away.
func broken(v *pb.ClassifiedVisit) (scripts []uint32) {
	for _, r := range v.GetRequests() {
		failed := r.GetStatus() == 0 || r.GetStatus() == http.StatusTooManyRequests || r.GetStatus() >= http.StatusInternalServerError
		if failed && r.GetResourceType() == "script" && len(scripts) < maxBroken {
			scripts = append(scripts, digest(r))
		}
	}
	return scripts
}

func digest(r *pb.ClassifiedRequest) uint32 {
	return uint32(xxhash.Sum64String(withoutQuery(r.GetUrl())))
}

func withoutQuery(url string) string {
	url, _, _ = strings.Cut(url, "?")
	return url
}
