package policy

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// suggest asks after the candidate that a mistyped name most likely means. It is empty if none is near.
func suggest(name string, candidates []string) string {
	const longest = 100
	if name = fold(name); len(name) > longest {
		return ""
	}
	best, least := "", (len(name)+2)/3
	for _, candidate := range candidates {
		distance := levenshtein.ComputeDistance(name, fold(candidate))
		// "Google" and "Google LLC" are one company in two lists.
		if strings.HasPrefix(fold(candidate), name+" ") || strings.HasPrefix(name, fold(candidate)+" ") {
			distance = 1
		}
		if distance < least {
			best, least = candidate, distance
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("did you mean %q?", best)
}
