package bench_test

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/onlooker/onlooker/internal/sampleweb"
	"github.com/onlooker/onlooker/internal/testkit"
)

// BenchmarkCaptureLibraries is the CPU of `onlooker scan --probes libraries` over that of the same scan without, for
// the whole process tree, on 16 news pages, 8 at once: the median of 3 alternating rounds. Besides its 18 tags, each
// page runs real releases of jQuery, Bootstrap and Moment, and these differ from site to site by a comment, so that
// each is new to the scanner.
func BenchmarkCaptureLibraries(b *testing.B) {
	r, sites := newCaptureRig(b), numbered("paper%d.libraries.example", 16)
	sources := map[string][]byte{}
	for i, release := range []string{"old-jquery-1/dist/jquery.min.js", "old-bootstrap/dist/js/bootstrap.min.js", "old-moment/min/moment.min.js"} {
		source, err := os.ReadFile("../../tools/node_modules/" + release)
		if err != nil {
			b.Fatal(err)
		}
		sources[fmt.Sprintf("/app%d.js", i)] = source
	}
	photo := photograph()
	r.web.Add("*.libraries.example", sampleweb.Host{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path := r.URL.Path; {
		case path == "/":
			fmt.Fprint(w, newsPage(r.Host))
		case sources[path] != nil:
			w.Header().Set("Content-Type", "text/javascript")
			fmt.Fprintf(w, "%s\n// %s", sources[path], r.Host)
		case strings.HasSuffix(path, ".jpg"):
			_, _ = w.Write(photo)
		default:
			sampleweb.Asset(w, r)
		}
	})})
	var ratios []float64
	for range 3 {
		without := r.scan(sites, "OUTCOME_OK", newsRequests-1, "--concurrency", "8", "--wait", "1s")
		with := r.scan(sites, "OUTCOME_OK", newsRequests-1, "--concurrency", "8", "--wait", "1s", "--probes", "libraries")
		b.Logf("CPU-s: %.2f without, %.2f with", without.cpu, with.cpu)
		ratios = append(ratios, with.cpu/without.cpu)
	}
	testkit.AtMost(b, "CPU with libraries, over that without", slices.Sorted(slices.Values(ratios))[1], 1.2)
}
