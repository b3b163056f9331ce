//go:build full

package operations

import (
	"strings"
	"testing"

	"github.com/onlooker/onlooker/e2e/harness"
)

func TestGRPCurlNeedsNoProtoFiles(t *testing.T) {
	s := harness.Serve(t, "--sample", "--write-token", writeToken)
	for _, c := range []struct{ body, verb, want string }{
		{"", "list", "onlooker.v1.GatewayService"},
		{"{}", "grpc.health.v1.Health/Check", "SERVING"},
		{`{"name": "first"}`, "onlooker.v1.GatewayService/CreateDataset", `"first"`},
	} {
		got := harness.Output(t, harness.Program(t, "grpcurl", "-plaintext", "-H", "authorization: Bearer "+writeToken, "-d", c.body, s.GRPC, c.verb))
		if !strings.Contains(got, c.want) || strings.Contains(got, "AggregateService") {
			t.Errorf("%s: %s", c.verb, got)
		}
	}
}
