package bench_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/onlooker/onlooker/e2e/harness"
	"github.com/onlooker/onlooker/internal/sampleweb"
	"github.com/onlooker/onlooker/internal/testkit"
)

// BenchmarkAPIsProbe scans 16 news pages, 8 at once with a wait of 1 s, without and with `--probes apis`, in 3 alternating
// rounds. CPU is that of the whole process tree, and the figure is the median of the rounds' own.
func BenchmarkAPIsProbe(b *testing.B) {
	r, sites := newCaptureRig(b), numbered("paper%d.news.example", 16)
	var added []float64
	for range 3 {
		without := r.scan(sites, "OUTCOME_OK", newsRequests-1, "--concurrency", "8", "--wait", "1s")
		with := r.scan(sites, "OUTCOME_OK", newsRequests-1, "--concurrency", "8", "--wait", "1s", "--probes", "apis")
		b.Logf("CPU-s a site: %.3f without, %.3f with", without.cpu/float64(len(sites)), with.cpu/float64(len(sites)))
		added = append(added, with.cpu/without.cpu-1)
	}
	slices.Sort(added)
	testkit.AtMost(b, "CPU that the apis probe adds, as a share", added[1], 0.3)
}

// BenchmarkAPIsTenMillionCalls scans a page that makes ten thousand calls, and one that makes ten million, with ever new
// arguments, in 100 tasks. Every call must be counted. Memory is the process tree's peak, and output the whole folder.
func BenchmarkAPIsTenMillionCalls(b *testing.B) {
	const page = `<body><script>
		const body = document.body, context = new OffscreenCanvas(1, 1).getContext("2d");
		function work(task) {
			for (let i = 0; i < %d / 100; i++) i %% 100 ? body.hasAttribute("a") : context.measureText(task + " " + i);
		}</script>`
	r := newCaptureRig(b)
	measure := func(calls int) (peakMB, outputKB float64) {
		host, out, document := fmt.Sprintf("calls%d.example", calls), b.TempDir(), fmt.Sprintf(page, calls)
		for task := range 100 {
			document += fmt.Sprintf("<script>work(%d)</script>", task)
		}
		r.web.Add(host, sampleweb.Host{Handler: sampleweb.HTML(http.StatusOK, document)})
		cost := measureTree(b, harness.Command(b, "scan", host, "--out", out, "--browser", r.browser, "--proxy", r.web.ProxyURL(), "--ca-cert", r.caFile, "--wait", "1s", "--probes", "apis"))
		var visit struct {
			Calls map[string]int `json:"api_calls"`
		}
		line, _ := os.ReadFile(filepath.Join(out, "visits.jsonl"))
		if json.Unmarshal(line, &visit) != nil || visit.Calls["Element.prototype.hasAttribute"]+visit.Calls["OffscreenCanvasRenderingContext2D.prototype.measureText"] != calls {
			b.Fatalf("want %d calls, got %s", calls, line)
		}
		_ = filepath.Walk(out, func(_ string, file os.FileInfo, err error) error {
			if err == nil && !file.IsDir() {
				outputKB += float64(file.Size()) / 1000
			}
			return err
		})
		b.Logf("%d calls: %.2f CPU-s, %.0f MB, %.0f KB written", calls, cost.cpu, cost.peakMB, outputKB)
		return cost.peakMB, outputKB
	}
	fewMB, fewKB := measure(10_000)
	manyMB, manyKB := measure(10_000_000)
	testkit.AtMost(b, "peak memory with 1,000 times the calls, as a multiple", manyMB/fewMB, 1.5)
	testkit.AtMost(b, "output with 1,000 times the calls, as a multiple", manyKB/fewKB, 1.1)
}
