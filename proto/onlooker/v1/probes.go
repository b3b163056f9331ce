package onlookerv1

import (
	"fmt"
	"slices"
	"strings"
)

// The measurements that are off by default.
const (
	ProbeAPIs       = "apis"
	ProbeKeylogging = "keylogging"
	ProbeLibraries  = "libraries"
)

// HasProbe reports whether a probe is on. The settings must be resolved, or nil.
func (s *VisitSettings) HasProbe(name string) bool { return slices.Contains(s.GetProbes(), name) }

func (s *VisitSettings) resolveProbes() error {
	known, asked := []string{ProbeAPIs, ProbeKeylogging, ProbeLibraries}, map[string]bool{}
	for _, name := range s.Probes {
		name = strings.ToLower(strings.TrimSpace(name))
		if name != "all" && !slices.Contains(known, name) {
			return fmt.Errorf("unknown probe %q: use all, or some of %s", name, strings.Join(known, ","))
		}
		asked[name] = true
	}
	s.Probes = slices.DeleteFunc(known, func(name string) bool { return !asked[name] && !asked["all"] })
	return nil
}
