package aggregate

import (
	"cmp"
	"slices"
	"strings"
)

// values are the counters of one row, by position. Those past the end are zero.
type values []int64

func (v values) at(i int) int64 {
	if i < len(v) {
		return v[i]
	}
	return 0
}

func (v values) zero() bool {
	return !slices.ContainsFunc(v, func(n int64) bool { return n != 0 })
}

// plus adds sign times other to v, in place where v is long enough.
func (v values) plus(other values, sign int64) values {
	if len(v) < len(other) {
		v = append(v, make(values, len(other)-len(v))...)
	}
	for i, n := range other {
		v[i] += sign * n
	}
	return v
}

// row is a key and its counters.
type row struct {
	key    string
	values values
}

// baseKey names the row that holds a table's denominators. Every table counts its own, so a table that a later
// release adds is a share of only those sites that were counted for it.
const baseKey = ""

// kind says how a family's rows are kept and read.
type kind byte

const (
	fixed  kind = 0 // few rows, read whole
	ranked kind = 1 // many rows, read by falling first counter and then by key
	set    kind = 2 // many rows, of which only the number is read
	scored kind = 3 // ranked, with one counter a row, which Redis keeps in little more than half the space
)

func (k kind) ranking() bool {
	return k == ranked || k == scored
}

// family names the rows of one table under one condition.
type family struct {
	kind  kind
	table string
	scope string // see scopeOf
}

// counters are sums of contributions. They hold no row that is all zeros, and no empty family.
type counters map[family]map[string]values

// add adds (sign 1) or takes away (sign -1) what one visit contributes.
func (c counters) add(part contribution, sign int64) {
	for _, t := range part.tables {
		f := family{t.kind, t.name, part.scope}
		rows := c[f]
		if rows == nil {
			rows = make(map[string]values, len(t.rows))
			c[f] = rows
		}
		for _, r := range t.rows {
			addRow(rows, r, sign)
		}
		if len(rows) == 0 {
			delete(c, f)
		}
	}
}

func addRow(rows map[string]values, r row, sign int64) {
	old := rows[r.key]
	switch sum := old.plus(r.values, sign); {
	case sum.zero():
		delete(rows, r.key)
	case len(sum) > len(old):
		rows[strings.Clone(r.key)] = sum // the key may be a slice of a whole HAR file
	}
}

// reading is one family at one instant.
type reading struct {
	base values
	rows []row // in order; a ranking may be cut, and a set has none
	// How many rows there are, and in how many of them each counter is not zero. The base is not among them.
	total   int64
	nonzero values
}

func (r reading) row(key string) values {
	for _, row := range r.rows {
		if row.key == key {
			return row.values
		}
	}
	return nil
}

// snapshot is all families at one instant. Either store gives one, and every report is made from one.
type snapshot map[family]reading

// read copies the counters, with at most top rows of each ranking.
func (c counters) read(top int) snapshot {
	s := snapshot{}
	for f, rows := range c {
		r := reading{base: slices.Clone(rows[baseKey])}
		r.total, r.nonzero = census(rows)
		if f.kind != set {
			r.rows = inOrder(rows)
		}
		if f.kind.ranking() {
			r.rows = r.rows[:min(top, len(r.rows))]
		}
		for i := range r.rows {
			r.rows[i].values = slices.Clone(r.rows[i].values)
		}
		s[f] = r
	}
	return s
}

func census(rows map[string]values) (total int64, nonzero values) {
	for key, v := range rows {
		if key == baseKey {
			continue
		}
		total++
		nonzero = append(nonzero, make(values, max(0, len(v)-len(nonzero)))...)
		for i, n := range v {
			nonzero[i] += one(n != 0)
		}
	}
	return total, nonzero
}

// inOrder sorts rows as a Redis sorted set does: ties go by the bytes of the key.
func inOrder(rows map[string]values) []row {
	sorted := make([]row, 0, len(rows))
	for key, v := range rows {
		if key != baseKey {
			sorted = append(sorted, row{key, v})
		}
	}
	slices.SortFunc(sorted, func(a, b row) int {
		if order := cmp.Compare(b.values.at(0), a.values.at(0)); order != 0 {
			return order
		}
		return strings.Compare(a.key, b.key)
	})
	return sorted
}

func one(is bool) int64 {
	if is {
		return 1
	}
	return 0
}
