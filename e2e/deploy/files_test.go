//go:build full

package deploy

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/onlooker/onlooker/e2e/harness"
)

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(harness.Root(), path))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func composeConfig(t *testing.T) string {
	cmd := harness.Program(t, "docker-compose", "-f", "deploy/compose.yaml", "config")
	cmd.Env = append(os.Environ(), "ONLOOKER_WRITE_TOKEN=0123456789abcdef")
	return harness.Output(t, cmd)
}

func TestComposeNeedsAToken(t *testing.T) {
	if config := composeConfig(t); strings.Count(config, "0123456789abcdef") != 1 {
		t.Errorf("the gateway alone should hold the token:\n%s", config)
	}
	cmd := harness.Program(t, "docker-compose", "-f", "deploy/compose.yaml", "config")
	if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), "openssl rand") {
		t.Errorf("without a token: %v\n%s", err, out)
	}
}

func TestServeHasEveryFlagThatIsDeployed(t *testing.T) {
	help := harness.Must(t, "serve", "--help")
	deployed := composeConfig(t) + read(t, "deploy/Dockerfile") +
		harness.Output(t, harness.Program(t, "helm", "template", chart, "--set", "archive=s3://visits,secrets.tls=tls"))
	found := regexp.MustCompile(`(?:ONLOOKER_|- "?--)([\w-]+)[=:\n]`).FindAllStringSubmatch(deployed, -1)
	if len(found) < 30 {
		t.Fatalf("only %d settings found", len(found))
	}
	for _, match := range found {
		flag := "--" + strings.ToLower(strings.ReplaceAll(match[1], "_", "-"))
		if !strings.Contains(help, flag+" ") && !strings.Contains(read(t, "deploy/compose.yaml"), flag+" ") { // or Redis has it
			t.Errorf("serve has no %s", flag)
		}
	}
}

func TestAlertsFireWhenTheyShould(t *testing.T) {
	harness.Output(t, harness.Program(t, "promtool", "test", "rules", "deploy/monitoring/alerts_test.yaml"))
}

func TestTheBoardsQueriesParse(t *testing.T) {
	var board struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	if err := json.Unmarshal([]byte(read(t, "deploy/monitoring/grafana.json")), &board); err != nil || len(board.Panels) == 0 {
		t.Fatalf("%d panels: %v", len(board.Panels), err)
	}
	rules := bytes.NewBufferString("groups:\n- name: board\n  rules:\n")
	for i, panel := range board.Panels {
		for j, target := range panel.Targets {
			fmt.Fprintf(rules, "  - {record: panel%d_%d, expr: %q}\n", i, j, target.Expr)
		}
	}
	cmd := harness.Program(t, "promtool", "check", "rules", "/dev/stdin")
	cmd.Stdin = rules
	harness.Output(t, cmd)
}
