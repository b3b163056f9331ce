package sighting

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	pb "github.com/onlooker/onlooker/proto/onlooker/v1"
)

// An explanation keeps this many items of a list, and this many bytes of each.
const maxItems, maxItemBytes = 50, 500

// Explanation is what a visit tells of one trait, beyond its sighting.
type Explanation struct {
	// Chain is what brought the trait in, from the page down.
	Chain []string
	// Partners are the organizations that came only through the subject's advertising script.
	Partners []string
	Details  []string
}

// Explain returns a function that explains each trait of a visit.
func Explain(v *pb.ClassifiedVisit) func(Key) Explanation {
	f := search(v)
	return func(key Key) Explanation {
		chain := v.Why(f.witnesses[key].request)
		if key.Kind == Landing || key.Kind == Insecure {
			chain = route(v)
		}
		return Explanation{Chain: bounded(chain), Partners: bounded(f.partners(key)), Details: bounded(details(v.GetSummary(), key))}
	}
}

// route lists the addresses from the one asked for to the landing page.
func route(v *pb.ClassifiedVisit) []string {
	urls := []string{v.GetSummary().GetUrl()}
	for _, hop := range v.GetHops() {
		urls = append(urls, hop.GetUrl())
	}
	return slices.Compact(append(urls, v.GetSummary().GetFinalUrl()))
}

func (f *findings) partners(key Key) (names []string) {
	for other, w := range f.witnesses {
		ad := f.of(w.request).ad
		mine := key.Kind == Tracker && ad.GetDomain() == key.Subject ||
			key.Kind == Organization && slices.Contains(ad.GetListing().GetOrganizations(), key.Subject)
		if mine && other.Kind == Organization {
			names = append(names, other.Subject)
		}
	}
	slices.Sort(names)
	return names
}

func details(s *pb.VisitSummary, key Key) []string {
	switch key.Kind {
	case Vulnerable:
		if i := slices.IndexFunc(s.GetLibraries(), func(l *pb.Library) bool { return release(l) == key.Subject }); i >= 0 {
			return s.GetLibraries()[i].GetVulnerabilities()
		}
	case RejectionIgnored:
		return slices.Concat(s.GetConsent().GetAfter().GetTrackers(), s.GetConsent().GetAfter().GetTrackingCookies())
	case Down:
		if cause := cmp.Or(s.GetCause(), s.GetPageKind()); cause != "" {
			return []string{cause}
		}
	}
	return nil
}

// bounded cuts a list that a page controls. It keeps the last item, which in a chain is the subject itself.
func bounded(items []string) (kept []string) {
	if n := len(items); n > maxItems {
		items = append(slices.Clone(items[:maxItems-2]), fmt.Sprintf("(%d more)", n-maxItems+1), items[n-1])
	}
	for _, item := range items {
		if len(item) > maxItemBytes {
			item = strings.ToValidUTF8(item[:maxItemBytes], "") + "…"
		}
		kept = append(kept, item)
	}
	return kept
}
