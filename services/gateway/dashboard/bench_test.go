package dashboard_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"

	"github.com/onlooker/onlooker/internal/archive"
	"github.com/onlooker/onlooker/internal/testkit"
	pb "github.com/onlooker/onlooker/proto/onlooker/v1"
	"github.com/onlooker/onlooker/services/aggregate"
	"github.com/onlooker/onlooker/services/classify"
	"github.com/onlooker/onlooker/services/gateway"
	"github.com/onlooker/onlooker/services/gateway/dashboard"
)

const benchSites = 100_000

// BenchmarkPages times every page of a 100,000-site dataset, through the real gateway, aggregate and Redis over gRPC.
// The sites are synthetic and committed straight to aggregate: each contacts up to 10 of 2,000 owners and one of
// 20,000 unlisted domains. The site page shows an imported HAR of 200 requests. A page's time is the median of five.
func BenchmarkPages(b *testing.B) {
	api, counters := startServices(b)
	importSite(b, api)
	commitSites(b, counters)
	pages := dashboard.New(api, dashboard.Options{})
	get := func(path string) *httptest.ResponseRecorder {
		response := httptest.NewRecorder()
		if pages.ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil)); response.Code != http.StatusOK {
			b.Fatalf("%s: status %d\n%s", path, response.Code, response.Body)
		}
		return response
	}
	const big = "/datasets/big"
	for _, path := range []string{
		"/", "/new", "/compare?side=big&side=big", big, big + "/add", big + "/history", big + "/site?name=imported.example",
		big + "/sites", big + "/sites?order=name&search=99999", big + "/sites?search=nothing", big + "/sites?organization=Owner-1500",
		big + "/sites?label=sector=7&outcome=OUTCOME_OK&order=rank", big + "/sites?domain=unlisted-19999.example",
		big + "/table?name=organizations", big + "/table?name=domains&search=1999",
		big + "/organization?name=Owner-0", big + "/organization?name=Owner-1500", big + "/graph", big + "/graph?owner=Owner-9",
	} {
		times := make([]float64, 5)
		for i := range times {
			start := time.Now()
			get(path)
			times[i] = time.Since(start).Seconds() * 1000
		}
		slices.Sort(times)
		testkit.AtMost(b, path+", ms", times[2], 300)
	}
	testkit.AtMost(b, "report.html, MB", float64(get(big+"/report.html").Body.Len())/1e6, 5)
}

// tap passes calls on to aggregate, and learns from them the ID that the gateway gave the dataset.
type tap struct {
	pb.AggregateServiceClient
	dataset string
}

func (t *tap) Summarize(ctx context.Context, in *pb.SummarizeRequest, options ...grpc.CallOption) (*pb.SummarizeResponse, error) {
	t.dataset = in.DatasetId
	return t.AggregateServiceClient.Summarize(ctx, in, options...)
}

func startServices(b *testing.B) (pb.GatewayServiceClient, *tap) {
	redis := testkit.Redis(b)
	store, err := archive.Open(b.Context(), b.TempDir())
	if err != nil {
		b.Fatal(err)
	}
	counters := &tap{AggregateServiceClient: pb.NewAggregateServiceClient(testkit.GRPC(b, func(s *grpc.Server) {
		pb.RegisterAggregateServiceServer(s, aggregate.NewServer(redis))
	}))}
	classifier := pb.NewClassifyServiceClient(testkit.GRPC(b, func(s *grpc.Server) {
		pb.RegisterClassifyServiceServer(s, classify.NewServer(store, counters))
	}))
	return pb.NewGatewayServiceClient(testkit.GRPC(b, func(s *grpc.Server) {
		pb.RegisterGatewayServiceServer(s, gateway.New(gateway.Config{Redis: redis, Archive: store, Classify: classifier, Aggregate: counters}))
	})), counters
}

func importSite(b *testing.B, api pb.GatewayServiceClient) {
	entries := make([]string, 200)
	for i := range entries {
		entries[i] = fmt.Sprintf(`{"request":{"url":"https://host-%d.example/%d"},"response":{"status":200,"content":{"mimeType":"text/html"}}}`, i%30, i)
	}
	_, err := api.CreateDataset(b.Context(), &pb.CreateDatasetRequest{Name: "big"})
	stream, err2 := api.ImportHars(b.Context())
	if err := errors.Join(err, err2); err != nil {
		b.Fatal(err)
	}
	har := `{"log":{"entries":[` + strings.Join(entries, ",") + `]}}`
	err = stream.Send(&pb.ImportHarsRequest{Dataset: "big", Site: &pb.Site{Name: "imported.example"}, Data: []byte(har)})
	_, err2 = stream.CloseAndRecv()
	_, err3 := api.GetReport(b.Context(), &pb.GetReportRequest{Dataset: "big"})
	if err := errors.Join(err, err2, err3); err != nil {
		b.Fatal(err)
	}
}

func commitSites(b *testing.B, counters *tap) {
	group, ctx := errgroup.WithContext(b.Context())
	group.SetLimit(128)
	random := rand.New(rand.NewPCG(1, 1))
	owners := rand.NewZipf(random, 1.3, 1, 1999)
	for n := range benchSites {
		name := fmt.Sprintf("site-%d.example", n)
		summary := &pb.VisitSummary{
			Site: name, Source: name, Condition: pb.DefaultCondition(), Outcome: pb.Outcome_OUTCOME_OK, Status: 200, FinalStatus: 200,
			Rank: new(uint32(n + 1)), Labels: map[string]string{"sector": fmt.Sprint(n % 20)}, ExternalDomains: []string{fmt.Sprintf("unlisted-%d.example", n%20_000)},
		}
		request := func(domain string, listing *pb.Listing) *pb.ClassifiedRequest {
			return &pb.ClassifiedRequest{Url: "https://" + domain, Host: domain, Domain: domain, Relation: pb.Relation_RELATION_EXTERNAL, Listing: listing}
		}
		requests := []*pb.ClassifiedRequest{request(summary.ExternalDomains[0], nil)}
		for range random.IntN(11) {
			id := owners.Uint64()
			if owner, domain := fmt.Sprint("Owner-", id), fmt.Sprintf("tracker-%d.example", id); !slices.Contains(summary.Organizations, owner) {
				summary.Organizations, summary.ExternalDomains = append(summary.Organizations, owner), append(summary.ExternalDomains, domain)
				requests = append(requests, request(domain, &pb.Listing{Entry: domain, Organizations: []string{owner}, Categories: []string{"advertising"}, Tracker: true}))
			}
		}
		total := uint32(len(requests))
		summary.Requests = &pb.RequestCounts{Total: total, External: total, Listed: total - 1, Tracker: total - 1}
		group.Go(func() error {
			stream, err := counters.Commit(ctx)
			if err != nil {
				return err
			}
			ticket := &pb.Ticket{DatasetId: counters.dataset, Site: name, Token: 1}
			err = stream.Send(&pb.CommitRequest{Ticket: ticket, Visit: &pb.ClassifiedVisit{Summary: summary, Requests: requests}})
			_, closeErr := stream.CloseAndRecv()
			return errors.Join(err, closeErr)
		})
	}
	if err := group.Wait(); err != nil {
		b.Fatal(err)
	}
}
