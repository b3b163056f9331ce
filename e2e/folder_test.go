package e2e_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onlooker/onlooker/e2e/harness"
)

func saveFile(t *testing.T, dir, name, text string) (path string) {
	t.Helper()
	path = filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func fileText(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// savedReport keeps the results as the bytes that were written.
type savedReport struct {
	Provenance struct {
		Sample bool
		Notes  []string
	}
	Results json.RawMessage
}

func reportIn(t *testing.T, dir string) (report savedReport) {
	t.Helper()
	if err := json.Unmarshal([]byte(fileText(t, dir, "report.json")), &report); err != nil || len(report.Results) < 100 {
		t.Fatalf("results %q: %v", report.Results, err)
	}
	return report
}

// outcomesIn words visits.jsonl as "a.example OK, b.example DNS".
func outcomesIn(t *testing.T, dir string) string {
	t.Helper()
	var visits []string
	for line := range strings.Lines(fileText(t, dir, "visits.jsonl")) {
		var visit struct{ Site, Outcome string }
		if err := json.Unmarshal([]byte(line), &visit); err != nil {
			t.Fatal(err)
		}
		visits = append(visits, visit.Site+" "+strings.TrimPrefix(visit.Outcome, "OUTCOME_"))
	}
	return strings.Join(visits, ", ")
}

// refuses requires exit code 2, and a message with each of the parts.
func refuses(t *testing.T, args []string, parts ...string) {
	t.Helper()
	r := harness.Run(t, args...)
	for _, part := range parts {
		if r.Code != 2 || !strings.Contains(r.Stderr, part) {
			t.Errorf("onlooker %q: exit code %d, and no %q in\n%s", args, r.Code, part, r.Stderr)
		}
	}
}
