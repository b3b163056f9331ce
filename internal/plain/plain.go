// Package plain keeps text from users and visited pages from acting as anything but text.
package plain

import (
	"strings"
	"unicode"
)

// Line makes s safe to print on one line of a terminal. Control characters, and those that reorder text, become U+FFFD.
func Line(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

// Text is Line for a message of several lines.
func Text(s string) string {
	lines := strings.Split(strings.ReplaceAll(s, "\t", "  "), "\n")
	for i, line := range lines {
		lines[i] = Line(line)
	}
	return strings.Join(lines, "\n")
}
