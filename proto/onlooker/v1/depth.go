package onlookerv1

import "fmt"

// The limits of VisitSettings' depth and repeat.
const (
	MaxDepth  = 20
	MaxRepeat = 10
)

// resolveCrawl spells "once" as 0, and drops a seed that decides nothing.
func (s *VisitSettings) resolveCrawl() error {
	switch {
	case s.Depth > MaxDepth:
		return fmt.Errorf("depth %d must be at most %d", s.Depth, MaxDepth)
	case s.Repeat > MaxRepeat:
		return fmt.Errorf("repeat %d must be at most %d", s.Repeat, MaxRepeat)
	}
	if s.Repeat == 1 {
		s.Repeat = 0
	}
	if s.Depth == 0 {
		s.Seed = 0
	}
	return nil
}

// FigureKind is one of the numbers in Figures.
type FigureKind struct {
	Key, Title string
	// Of reports false if it was not measured.
	Of func(*Figures) (uint32, bool)
}

// FigureKinds are all of them, in the order in which they are shown.
var FigureKinds = []FigureKind{
	{"requests", "Requests", func(f *Figures) (uint32, bool) { return f.GetRequests(), f.Requests != nil }},
	{"external_domains", "Third-party domains", func(f *Figures) (uint32, bool) { return f.GetExternalDomains(), f.ExternalDomains != nil }},
	{"trackers", "Tracking organizations", func(f *Figures) (uint32, bool) { return f.GetTrackers(), f.Trackers != nil }},
	{"first_party_cookies", "First-party cookies", func(f *Figures) (uint32, bool) { return f.Cookies.GetFirstParty(), f.Cookies != nil }},
	{"third_party_cookies", "Third-party cookies", func(f *Figures) (uint32, bool) { return f.Cookies.GetThirdParty(), f.Cookies != nil }},
	{"local_storage", "Local storage keys", func(f *Figures) (uint32, bool) {
		return f.LocalStorage.GetFirstParty() + f.LocalStorage.GetThirdParty(), f.LocalStorage != nil
	}},
}

// OfAll returns the number in each of the figures, or nil unless it was measured in all.
func (k FigureKind) OfAll(all ...*Figures) (numbers []int64) {
	for _, f := range all {
		if f == nil {
			return nil
		}
		n, measured := k.Of(f)
		if !measured {
			return nil
		}
		numbers = append(numbers, int64(n))
	}
	return numbers
}
