package onlookerv1

import (
	"fmt"
	"strings"
	"time"
)

// Ours reports whether a change comes from our rules or settings, and not from the site.
func (c *Change) Ours() bool { return c.GetCause() != ChangeCause_CHANGE_CAUSE_SITE }

// Particulars word all of a change but its summary, a line each.
func (c *Change) Particulars() (lines []string) {
	evidence := c.GetEvidence()
	visit := func(v *VisitRef) string { return v.GetStartTime().AsTime().Format(time.DateTime) + " UTC" }
	for _, line := range [][2]string{
		{"Details", strings.Join(c.GetDetails(), ", ")},
		{"Its rotating partners", strings.Join(c.GetPartners(), ", ")},
		{"Chain", strings.Join(evidence.GetChain(), " → ")},
		{"Visits", fmt.Sprintf("%s and %s, under %s", visit(evidence.GetBefore()), visit(evidence.GetAfter()), strings.Join(c.GetConditions(), ", "))},
	} {
		if line[1] != "" {
			lines = append(lines, line[0]+": "+line[1])
		}
	}
	return lines
}

// Words say when a schedule is due: "every 24h0m0s", or "0 6 * * MON (Europe/Berlin)".
func (s *Schedule) Words() string {
	switch {
	case s.GetEvery() != nil:
		return fmt.Sprint("every ", s.GetEvery().AsDuration())
	case s.GetTimeZone() == "":
		return s.GetCron() + " (UTC)"
	default:
		return s.GetCron() + " (" + s.GetTimeZone() + ")"
	}
}
