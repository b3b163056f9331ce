package aggregate

import (
	"slices"
	"strings"

	pb "github.com/onlooker/onlooker/proto/onlooker/v1"
)

// contribution is the integers that one visit adds to a dataset's counters. It names every table and row, so it can
// be taken away again by a release that has other tables.
type contribution struct {
	scope  string
	tables []tableRows
}

type tableRows struct {
	kind kind
	name string
	rows []row
}

// rows returns what the visit adds to a table.
func (c contribution) rows(t *table) []row {
	for _, part := range c.tables {
		if part.name == t.name {
			return part.rows
		}
	}
	return nil
}

// separator joins the parts of a scope or of a row's key.
const separator = "\x1f"

// scopeOf names the counters of a condition. The empty scope is the whole dataset.
func scopeOf(c *pb.Condition) string {
	if c == nil {
		c = pb.DefaultCondition()
	}
	return c.GetVariant() + separator + c.GetConsent() + separator + c.GetBlocker()
}

func conditionOf(scope string) *pb.Condition {
	variant, rest, _ := strings.Cut(scope, separator)
	consent, blocker, _ := strings.Cut(rest, separator)
	return &pb.Condition{Variant: variant, Consent: consent, Blocker: blocker}
}

// sitesFamily counts the sites of a dataset, and oneSite is what each adds to it.
var (
	sitesFamily = family{table: "sites"}
	oneSite     = contribution{tables: []tableRows{{name: sitesFamily.table, rows: []row{{baseKey, values{1}}}}}}
)

// onePerCondition lets a site count once under each condition: by its last visit, unless that was our own failure.
func onePerCondition(visits []*pb.ClassifiedVisit) []*pb.ClassifiedVisit {
	var kept []*pb.ClassifiedVisit
	for _, v := range visits {
		scope := scopeOf(v.GetSummary().GetCondition())
		i := slices.IndexFunc(kept, func(k *pb.ClassifiedVisit) bool { return scopeOf(k.GetSummary().GetCondition()) == scope })
		if i < 0 {
			kept = append(kept, v)
		} else if v.GetSummary().GetOutcome() != pb.Outcome_OUTCOME_INTERNAL {
			kept[i] = v
		}
	}
	return kept
}

// contribute counts a visit for every table.
func contribute(classified *pb.ClassifiedVisit) contribution {
	v := newVisit(classified)
	size := 16
	if v.summary.GetOutcome().Responded() {
		size = 80 + 8*len(v.domains)
	}
	c := counter{rows: make([]row, 0, size), arena: make(values, 0, 2*size)}
	part := contribution{scope: scopeOf(v.summary.GetCondition()), tables: make([]tableRows, 0, len(tables))}
	for _, t := range tables {
		if t.count == nil || !t.everyVisit && !v.summary.GetOutcome().Responded() {
			continue
		}
		start := len(c.rows)
		t.count(v, &c)
		if len(c.rows) > start {
			part.tables = append(part.tables, tableRows{t.kind, t.name, c.rows[start:]})
		}
	}
	return part
}

// counter collects one visit's rows.
type counter struct {
	rows  []row
	arena values // the rows' counters, in few allocations
}

// base adds to the table's denominators.
func (c *counter) base(counts ...int64) {
	c.add(baseKey, counts...)
}

// add adds to a row. What each position means is part of the stored format: add new counters at the end.
func (c *counter) add(key string, counts ...int64) {
	for len(counts) > 0 && counts[len(counts)-1] == 0 {
		counts = counts[:len(counts)-1]
	}
	if len(counts) > 0 {
		c.arena = append(c.arena, counts...)
		c.rows = append(c.rows, row{key, slices.Clip(c.arena[len(c.arena)-len(counts):])})
	}
}

// mark counts the site in a row if it belongs there.
func (c *counter) mark(key string, belongs bool) {
	c.add(key, one(belongs))
}
