package sitelist

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// layout says where things are in a table. Columns count from 0.
type layout struct {
	// header is zero if there is none. Rows above it are titles.
	header record
	site   int
	rank   int // -1 for none
	// chosen means that the user named the column of sites.
	chosen bool
	// typed means that most rows are a site and nothing else, so that more on a row is no column.
	typed bool
}

var errNoColumn = errors.New("no column of sites")

// siteWords are headings of a column of sites, without spaces or punctuation.
const siteWords = `domain|domainname|url|website|webaddress|site|origin|host|hostname|fqdn|homepage|link|` +
	`webseite|internetseite|internetadresse|domäne|domaine|nomdedomaine|siteweb|siteinternet|sito|sitoweb|sitoistituzionale|` +
	`dominio|domínio|sitio|sitioweb|domein|domeinnaam|domän|webbplats|hemsida|hjemmeside|nettside|nettsted|verkkosivu|domena|strona`

var (
	siteHeading     = regexp.MustCompile(`^(` + siteWords + `)s?$`)
	siteLikeHeading = regexp.MustCompile(siteWords)
	rankHeading     = regexp.MustCompile(`^(rank|globalrank|trancorank|ranking|rang|position)$`)
	notLetter       = regexp.MustCompile(`[^\p{L}\d]+`)
)

func fold(heading string) string { return notLetter.ReplaceAllString(strings.ToLower(heading), "") }

// findLayout chooses the column of sites by the user's word, then by heading, then by content.
func findLayout(sample []record, chosen string) (*layout, error) {
	sample = slices.DeleteFunc(slices.Clone(sample), func(r record) bool { return isComment(r.cells) })
	t := &layout{header: findHeader(sample, chosen), chosen: chosen != ""}
	rows := slices.DeleteFunc(sample, func(r record) bool { return r.line <= t.header.line })
	var err error
	if chosen != "" {
		t.site, err = t.chosenColumn(chosen)
	} else {
		t.site, err = t.siteColumn(rows)
	}
	if err != nil {
		return nil, err
	}
	t.rank = t.rankColumn(rows)
	lone := slices.DeleteFunc(slices.Clone(rows), func(r record) bool { return len(r.cells) > 1 })
	t.typed = t.site == 0 && !t.chosen && len(t.header.cells) < 2 && 2*len(lone) > len(rows)
	return t, nil
}

// countSites counts the cells with sites in each column.
func countSites(rows []record) (counts []int) {
	for _, r := range rows {
		for column, cell := range r.cells {
			if column == len(counts) {
				counts = append(counts, 0)
			}
			if holdsSites(cell) {
				counts[column]++
			}
		}
	}
	return counts
}

// findHeader looks at the rows before the first site. A header has a known heading or, in a table of several
// columns, is the fullest row of words. Any other row is data, so that a bad first row is reported.
func findHeader(sample []record, chosen string) (header record) {
	known := func(cell string) bool {
		return siteHeading.MatchString(fold(cell)) || chosen != "" && !isNumber(cell) && strings.EqualFold(cell, chosen)
	}
	best := 1
	for _, r := range sample {
		if slices.ContainsFunc(r.cells, holdsSites) {
			break
		}
		score := len(slices.DeleteFunc(slices.Clone(r.cells), func(cell string) bool { return cell == "" }))
		if slices.ContainsFunc(r.cells, known) {
			score += 1 << 20
		} else if isNumber(r.cells[0]) {
			continue
		}
		if score > best {
			header, best = r, score
		}
	}
	return header
}

func isNumber(cell string) bool {
	rank, _ := parseRank(cell)
	return rank > 0
}

func (t *layout) chosenColumn(chosen string) (int, error) {
	if number, err := strconv.Atoi(chosen); err == nil && number > 0 {
		return number - 1, nil
	}
	if column := slices.IndexFunc(t.header.cells, func(heading string) bool { return fold(heading) == fold(chosen) }); column >= 0 {
		return column, nil
	}
	if t.header.line == 0 {
		return 0, fmt.Errorf("%w is headed %q: the list has no header, so give --column a number, from 1", errNoColumn, chosen)
	}
	return 0, fmt.Errorf("%w is headed %q: the headings are %.40q", errNoColumn, chosen, t.header.cells)
}

func (t *layout) siteColumn(rows []record) (int, error) {
	counts := countSites(rows)
	if len(counts) <= 1 {
		return 0, nil
	}
	most := slices.Max(counts)
	tests := []func(column int) bool{
		func(c int) bool {
			return siteHeading.MatchString(fold(t.header.cell(c))) && (counts[c] > 0 || most == 0)
		},
		func(c int) bool { return siteLikeHeading.MatchString(fold(t.header.cell(c))) && 2*counts[c] > most },
		func(c int) bool { return counts[c] > 0 && 2*counts[c] >= most },
	}
	for _, test := range tests {
		var candidates []int
		for column := range counts {
			if test(column) && (len(candidates) == 0 || !sameSites(rows, candidates[0], column)) {
				candidates = append(candidates, column)
			}
		}
		if len(candidates) == 1 {
			return candidates[0], nil
		} else if len(candidates) > 1 {
			return 0, fmt.Errorf("both %s and %s hold sites: choose one with --column", t.describe(candidates[0]), t.describe(candidates[1]))
		}
	}
	return 0, fmt.Errorf("%w in the first %d rows: name it with --column", errNoColumn, len(rows))
}

func sameSites(rows []record, a, b int) bool {
	return !slices.ContainsFunc(rows, func(r record) bool {
		these, _ := sitesIn(r.cell(a))
		those, _ := sitesIn(r.cell(b))
		return !slices.Equal(these, those)
	})
}

// rankColumn goes by heading. Without a header, ranks are the numbers just before the sites, as in Tranco's list.
func (t *layout) rankColumn(rows []record) int {
	if t.header.line > 0 {
		return slices.IndexFunc(t.header.cells, func(heading string) bool { return rankHeading.MatchString(fold(heading)) })
	}
	ranked := 0
	for _, r := range rows {
		if isNumber(r.cell(t.site - 1)) {
			ranked++
		}
	}
	if 2*ranked > len(rows) {
		return t.site - 1
	}
	return -1
}

// hasStraySite reports a site in a column that nothing explains, as when a typed line names two.
func (t *layout) hasStraySite(r record) bool {
	return t.header.line == 0 && t.site == 0 && !t.chosen && slices.ContainsFunc(r.cells[1:], holdsSites)
}

// label is the name under which a column's cells are kept: its heading, unless that is empty or repeated.
func (t *layout) label(column int) string {
	if heading := t.header.cell(column); heading != "" && slices.Index(t.header.cells, heading) == column {
		return heading
	}
	return "column " + strconv.Itoa(column+1)
}

func (t *layout) describe(column int) string {
	if heading := t.header.cell(column); heading != "" {
		return fmt.Sprintf("column %d (%.40q)", column+1, heading)
	}
	return fmt.Sprintf("column %d", column+1)
}
