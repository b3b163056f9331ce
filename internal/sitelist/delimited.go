package sitelist

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"
)

var (
	looksLikeJSON = regexp.MustCompile(`^(\[\s*["{]|\{\s*")`)
	// separatorLine is how Excel is told the delimiter.
	separatorLine = regexp.MustCompile(`(?i)^"?sep=([,;|\t])`)
)

// Besides the delimiters of CSV, a line can be one cell, or cells with spaces between them.
const (
	wholeLine  = '\n'
	spaces     = ' '
	delimiters = "\t;,|"
)

func (b *builder) readDelimited(text io.Reader, head string) error {
	if stated := separatorLine.FindStringSubmatch(head); stated != nil {
		return b.readTable(split(text, rune(stated[1][0])))
	}
	return b.readTable(split(text, findDelimiter(head)))
}

// findDelimiter picks the one that finds sites best. Counting delimiters would not do, since labels and URLs hold
// them too.
func findDelimiter(head string) rune {
	best, bestScore := wholeLine, []int{}
	for _, delimiter := range string(wholeLine) + delimiters + string(spaces) {
		if delimiter != wholeLine && !strings.ContainsRune(head, delimiter) {
			continue
		}
		if score := scoreDelimiter(head, delimiter); slices.Compare(score, bestScore) > 0 {
			best, bestScore = delimiter, score
		}
	}
	return best
}

// scoreDelimiter gives three scores, each of which only breaks a tie in the one before: whether a known heading
// stands over the sites, how many rows have a site in one column, and how many of those are cleanly divided.
func scoreDelimiter(head string, delimiter rune) []int {
	var sample []record
	for r, err := range split(strings.NewReader(head), delimiter) {
		if err != nil || len(sample) == sampleRows {
			break
		}
		if !isComment(r.cells) {
			sample = append(sample, r)
		}
	}
	counts, header := countSites(sample), findHeader(sample, "")
	if len(counts) == 0 {
		return []int{0, 0, 0}
	}
	most, headed := slices.Max(counts), 0
	for column, heading := range header.cells {
		explained := 2*counts[column] > most || header.line == sample[len(sample)-1].line
		if delimiter != spaces && len(header.cells) > 1 && siteHeading.MatchString(fold(heading)) && explained {
			headed = 1
		}
	}
	return []int{headed, most, countClean(sample, slices.Index(counts, most))}
}

// countClean counts the sites of a column that hold no delimiter. It is 0 if the rows are not really a table.
func countClean(sample []record, column int) (clean int) {
	for _, r := range sample {
		switch {
		case !holdsSites(r.cell(column)):
		case len(r.cells) == 1 || len(sample) == 1 && !slices.ContainsFunc(r.cells, isOtherText):
			return 0
		case !strings.ContainsAny(r.cell(column), delimiters):
			clean++
		}
	}
	return clean
}

// split yields the rows that are neither empty nor comments. It stops after an error.
func split(text io.Reader, delimiter rune) iter.Seq2[record, error] {
	if delimiter == wholeLine || delimiter == spaces {
		return splitLines(text, delimiter)
	}
	return func(yield func(record, error) bool) {
		reader := csv.NewReader(text)
		reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = delimiter, -1, true
		reader.TrimLeadingSpace = delimiter != '\t'
		for {
			cells, err := reader.Read()
			if errors.Is(err, io.EOF) {
				return
			}
			if err != nil {
				yield(record{}, err)
				return
			}
			line, _ := reader.FieldPos(0)
			if swallowedRows(cells, string(delimiter)) {
				yield(record{}, fmt.Errorf("line %d: a quotation mark opens and is not closed, which hides the rows after it", line))
				return
			}
			if r, ok := newRecord(line, cells); ok && !yield(r, nil) {
				return
			}
		}
	}
}

// swallowedRows reports whether a cell of several lines holds what look like rows of the table.
func swallowedRows(cells []string, delimiter string) bool {
	for i, cell := range cells {
		_, rest, _ := strings.Cut(cell, "\n")
		for line := range strings.Lines(rest) {
			inner := strings.Split(strings.TrimSpace(line), delimiter)
			if len(inner) > max(i, len(cells)-1, 1) && slices.ContainsFunc(inner, holdsSites) && slices.ContainsFunc(inner, isOtherText) {
				return true
			}
		}
	}
	return false
}

func isOtherText(cell string) bool { return cell != "" && !holdsSites(cell) }

func splitLines(text io.Reader, delimiter rune) iter.Seq2[record, error] {
	return func(yield func(record, error) bool) {
		scanner := bufio.NewScanner(text)
		scanner.Buffer(nil, 2*MaxLineSize)
		for line := 1; scanner.Scan(); line++ {
			cells := []string{scanner.Text()}
			if strings.HasPrefix(trim(cells[0]), "#") {
				continue
			}
			if delimiter == spaces {
				cells = strings.Fields(remark.ReplaceAllString(cells[0], ""))
			}
			if r, ok := newRecord(line, cells); ok && !yield(r, nil) {
				return
			}
		}
		if err := scanner.Err(); err != nil {
			yield(record{}, err)
		}
	}
}
