package sitelist

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/xuri/excelize/v2"
)

// readWorkbook reads every visible sheet that holds sites.
func (b *builder) readWorkbook(data []byte) error {
	book, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{UnzipSizeLimit: MaxSize})
	if err != nil {
		return fmt.Errorf("read as an Excel workbook: %w", err)
	}
	defer book.Close()
	file, sheets := b.source, book.GetSheetList()
	var unused error
	for _, sheet := range sheets {
		if len(sheets) > 1 {
			b.source = fmt.Sprintf("%s sheet %q", file, sheet)
		}
		if visible, _ := book.GetSheetVisible(sheet); !visible {
			b.problem(0, "hidden, so not read")
			continue
		}
		before := b.offered
		err := b.readSheet(book, sheet)
		switch {
		case errors.Is(err, errNoColumn):
			unused = err
			b.problem(0, err.Error())
		case err != nil:
			return fmt.Errorf("sheet %q: %w", sheet, err)
		case before > 0 && b.offered > before:
			b.problem(0, "its sites are added to those of the sheets before it")
		}
	}
	if b.offered == 0 {
		return unused
	}
	return nil
}

func (b *builder) readSheet(book *excelize.File, sheet string) error {
	rows, err := book.Rows(sheet)
	if err != nil {
		return err
	}
	defer rows.Close()
	return b.readTable(func(yield func(record, error) bool) {
		for line := 1; rows.Next(); line++ {
			cells, err := rows.Columns(excelize.Options{RawCellValue: true})
			if r, ok := newRecord(line, cells); (ok || err != nil) && !yield(r, err) {
				return
			}
		}
		if err := rows.Error(); err != nil {
			yield(record{}, err)
		}
	})
}
