package render

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/onlooker/onlooker/internal/plain"
	pb "github.com/onlooker/onlooker/proto/onlooker/v1"
)

const (
	sampleNotice = "These figures come from Onlooker's built-in sample web. They describe no real site."

	summaryRows = 8
	labelWidth  = 58
	barWidth    = 12
)

// Summary prints a report's findings and headline tables.
func Summary(w io.Writer, report *pb.Report) error {
	return ReportView(report).Print(w, false)
}

// Print writes the findings and the headline tables, or all tables, for a terminal.
func (v View) Print(w io.Writer, all bool) error {
	lines := []string{v.Title + " (" + v.Scope + ")"}
	if v.Sample {
		lines = append(lines, "SAMPLE DATA. "+sampleNotice)
	}
	if len(v.Findings) > 0 {
		lines = append(lines, "")
	}
	for _, finding := range v.Findings {
		lines = append(lines, "  • "+finding.line())
	}
	for _, table := range v.Tables {
		if all || table.Headline {
			lines = append(lines, tableLines(table)...)
		}
	}
	if len(v.Notes) > 0 {
		lines = append(lines, "", "Notes")
	}
	for _, note := range v.FirstNotes() {
		lines = append(lines, "  • "+note)
	}
	if n := len(v.OtherNotes()); n > 0 {
		lines = append(lines, "  The JSON and HTML reports have "+Count(n, "more note")+".")
	}
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(strings.TrimRight(plain.Line(line), " ") + "\n")
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func (f Finding) line() string {
	line := f.Sentence
	if f.Value.Parts != "" {
		line += " (" + f.Value.Parts + ")"
	}
	if about := cmp.Or(f.Side, f.Subject); about != "" {
		line = about + ": " + line
	}
	return line + "."
}

func tableLines(table *pb.Table) []string {
	leads, rows := table.Leads(), shownRows(table, summaryRows)
	if len(leads) == 0 {
		return nil
	}
	heading := table.Title
	if leads[0].Kind == pb.ColumnKind_COLUMN_KIND_SHARE {
		heading += ", as a share of " + leads[0].Of
	}
	if len(rows) == 0 {
		return []string{"", heading, "  Nothing to count."}
	}
	var grid [][]string
	if len(leads) > 1 {
		grid = append(grid, []string{""})
		for _, lead := range leads {
			grid[0] = append(grid[0], "  "+lead.GetSide(), "", "")
		}
	}
	for _, row := range rows {
		cells := []string{runewidth.Truncate(plain.Line(row.Label()), labelWidth, "…")}
		for _, lead := range leads {
			value := valueOf(table, lead, row)
			last := value.Change
			if len(leads) == 1 && lead.Kind == pb.ColumnKind_COLUMN_KIND_SHARE {
				last = fmt.Sprintf("%-*s", barWidth, strings.Repeat("▇", int(math.Ceil(min(max(value.Number, 0), 1)*barWidth))))
			}
			cells = append(cells, "  "+value.Text, value.Parts, last)
		}
		grid = append(grid, cells)
	}
	lines := append([]string{"", heading}, align(grid)...)
	if note := more(table, len(rows)); note != "" {
		lines = append(lines, "  "+note)
	}
	return lines
}

// align sets the first column to the left and the others to the right. Unlike text/tabwriter, it knows wide characters.
func align(grid [][]string) []string {
	widths := make([]int, len(grid[0]))
	for _, cells := range grid {
		for i, cell := range cells {
			widths[i] = max(widths[i], runewidth.StringWidth(cell))
		}
	}
	lines := make([]string, len(grid))
	for n, cells := range grid {
		lines[n] = "  " + runewidth.FillRight(cells[0], widths[0])
		for i, cell := range cells[1:] {
			lines[n] += runewidth.FillLeft(cell, cmp.Or(widths[i+1], -2)+2)
		}
	}
	return lines
}
