package operations

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/onlooker/onlooker/e2e/harness"
	"github.com/onlooker/onlooker/internal/sampleweb"
	pb "github.com/onlooker/onlooker/proto/onlooker/v1"
)

// collector receives OTLP over HTTP.
type collector struct {
	mu       sync.Mutex
	services map[string]map[string]bool // by trace ID
	traces   map[string][]string        // by site
	metrics  bool
}

func (c *collector) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if r.URL.Path == "/v1/metrics" {
		c.metrics = true
		return
	}
	var data tracepb.TracesData // the same on the wire as an export request
	if body, err := io.ReadAll(r.Body); err != nil || proto.Unmarshal(body, &data) != nil {
		w.WriteHeader(http.StatusBadRequest)
	}
	for _, process := range data.GetResourceSpans() {
		var service string
		for _, attribute := range process.GetResource().GetAttributes() {
			if attribute.GetKey() == "service.name" {
				service = attribute.GetValue().GetStringValue()
			}
		}
		for _, scope := range process.GetScopeSpans() {
			for _, span := range scope.GetSpans() {
				c.add(service, span)
			}
		}
	}
}

func (c *collector) add(service string, span *tracepb.Span) {
	trace := string(span.GetTraceId())
	if c.services[trace] == nil {
		c.services[trace] = map[string]bool{}
	}
	c.services[trace][service] = true
	for _, attribute := range span.GetAttributes() {
		if site := attribute.GetValue().GetStringValue(); attribute.GetKey() == "site" && len(span.GetParentSpanId()) == 0 {
			c.traces[site] = append(c.traces[site], trace)
		}
	}
}

func TestTelemetry(t *testing.T) {
	c := &collector{services: map[string]map[string]bool{}, traces: map[string][]string{}}
	server := httptest.NewServer(c)
	t.Cleanup(server.Close)
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", server.URL)
	t.Setenv("OTEL_BSP_SCHEDULE_DELAY", "50")
	t.Setenv("OTEL_METRIC_EXPORT_INTERVAL", "1000")
	r := apart(t, privateRedis(t))
	r.Add("refusing.example", sampleweb.Host{HTTP: sampleweb.Refused, HTTPS: sampleweb.Refused}) // so that there is a retry to count
	r.start("traced", r.sites[0], r.sites[1], &pb.Site{Name: "refusing.example"})
	r.finish("traced")

	for _, site := range r.sites[:2] {
		harness.Eventually(t, "one trace follows "+site.GetName()+" through all four services", func() bool {
			c.mu.Lock()
			defer c.mu.Unlock()
			traces := c.traces[site.GetName()]
			return c.metrics && len(traces) == 1 && len(c.services[traces[0]]) == 4
		})
	}

	var scraped, used string
	for _, s := range []*harness.Server{r.gateway, r.capture, r.classify, r.aggregate} {
		_, body := fetch(t, http.DefaultClient, "GET "+s.URL+"/metrics", "", "Authorization: Bearer "+writeToken)
		scraped += body
	}
	for _, file := range []string{"alerts.yaml", "grafana.json"} {
		data, err := os.ReadFile(filepath.Join(harness.Root(), "deploy", "monitoring", file))
		check(t, err)
		used += string(data)
	}
	names := regexp.MustCompile(`\b(onlooker|rpc|process)_\w+`).FindAllString(used, -1)
	for _, name := range append(names, `onlooker_visits_total{outcome="OUTCOME_OK"} 2`, "onlooker_sites_committed_total 3", `rpc_response_status_code="OK"`) {
		if !strings.Contains(scraped, name) {
			t.Errorf("/metrics lacks %s", name)
		}
	}
}
