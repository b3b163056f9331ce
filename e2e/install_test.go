//go:build full

package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onlooker/onlooker/e2e/harness"
)

// TestInstallOutsideTheCheckout installs the last commit as a user of the module would, with git standing in for
// its host. That fails on a replace directive, or on an embedded file that is not committed.
func TestInstallOutsideTheCheckout(t *testing.T) {
	home := t.TempDir()
	env := append(os.Environ(), "GOBIN="+home, "GOWORK=off", "GOFLAGS=", "GOPRIVATE=github.com/onlooker", "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+harness.Root()+".insteadOf", "GIT_CONFIG_VALUE_0=https://github.com/onlooker/onlooker")
	run := func(name string, args ...string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), name, args...)
		cmd.Dir, cmd.Env = home, env
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s %q: %v\n%s", name, args, err, out)
		}
		return strings.TrimSpace(string(out))
	}
	if err := exec.Command("git", "-C", harness.Root(), "rev-parse", "HEAD").Run(); err != nil {
		t.Skip("not a git checkout")
	}
	// The dependencies come from the module cache, so nothing leaves the machine.
	env = append(env, "GOSUMDB=off", "GOPROXY=file://"+filepath.Join(run("go", "env", "GOMODCACHE"), "cache", "download"))
	run("go", "install", "github.com/onlooker/onlooker/cmd/onlooker@"+run("git", "-C", harness.Root(), "rev-parse", "HEAD"))

	run(filepath.Join(home, "onlooker"), "scan", "--sample", "--top", "2", "--out", "demo")
	out := filepath.Join(home, "demo")
	if got := outcomesIn(t, out); strings.Count(got, " OK") != 2 || !reportIn(t, out).Provenance.Sample || !strings.Contains(fileText(t, out, "report.html"), "Google") {
		t.Errorf("visits %q, or the report is wrong", got)
	}
}
