//go:build unix

package gateway_test

import (
	"fmt"
	"net/http"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/onlooker/onlooker/internal/testkit"
	pb "github.com/onlooker/onlooker/proto/onlooker/v1"
)

// BenchmarkCommitsWithDetection takes 250 sites through all four services, with no browser, in a dataset that detects
// changes and in one that does not: a first run and three more in each, by turns. A visit has 80 requests and a few
// cookies, and its advertising partners rotate. No site changes, since the visits that confirm a change are commits
// of their own. A rate is commits for each CPU second of this process and Redis.
func BenchmarkCommitsWithDetection(b *testing.B) {
	const sites, rounds = 250, 4
	page := scene{scripts: []string{adScript, analytics, metaPixel, hotjar, chartbeat, doubleClick, widget, oldJQuery, unlisted}}
	for i := 0; len(page.scripts) < 77; i++ {
		page.scripts = append(page.scripts, fmt.Sprintf("%s?part=%d", page.scripts[1+i%5], i))
	}
	r := newRig(b)
	r.browser = artist{newStory(), func(string) scene { return page }}
	r.addReplica(0)
	r.addGateway()
	for _, name := range []string{"warm-up", "on", "off"} {
		r.create(name, nil)
	}
	must(r.UpdateMonitor(r.ctx(), &pb.UpdateMonitorRequest{Dataset: "off", DetectChanges: new(false)}))(b)
	r.wait(r.add("warm-up", numbered(20)...))
	seconds := map[string]float64{}
	for range rounds {
		for _, name := range []string{"on", "off"} {
			start := r.cpuSeconds()
			r.wait(r.add(name, numbered(sites)...))
			seconds[name] += r.cpuSeconds() - start
		}
	}
	baselines := r.keysEnding(":baselines")
	equal(b, "datasets with baselines", len(baselines), 2)
	bytes := max(r.redis.MemoryUsage(r.ctx(), baselines[0], 0).Val(), r.redis.MemoryUsage(r.ctx(), baselines[1], 0).Val())
	b.Logf("commits a CPU second: %.0f with detection, %.0f without; %d bytes of Redis a baseline", sites*rounds/seconds["on"], sites*rounds/seconds["off"], bytes/sites)
	testkit.AtLeast(b, "share of the commit rate kept with change detection", seconds["off"]/seconds["on"], 0.8)
}

func (r *rig) cpuSeconds() float64 {
	var usage syscall.Rusage
	must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))(r.t)
	seconds := time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
	for _, field := range []string{"used_cpu_sys", "used_cpu_user"} {
		seconds += must(strconv.ParseFloat(r.redis.InfoMap(r.ctx(), "cpu").Item("CPU", field), 64))(r.t)
	}
	return seconds
}

// BenchmarkHistoryIsBounded has 20 sites go down or come back in each of ten runs, under a retention of one second.
// Once that has passed, it counts what is stored beyond the present: changes, their index, replaced visits and
// snapshots but the newest.
func BenchmarkHistoryIsBounded(b *testing.B) {
	const sites, runs = 20, 10
	var status atomic.Int64
	r := newRig(b)
	r.config.Retention = time.Second
	r.browser = artist{newStory(), func(string) scene { return scene{status: int(status.Load())} }}
	r.addReplica(0)
	r.addGateway()
	r.create("d", nil)
	r.wait(r.add("d", numbered(sites)...))
	most := 0
	for run := range runs {
		status.Store(int64((run + 1) % 2 * http.StatusServiceUnavailable))
		r.wait(r.revisit("d"))
		most = max(most, len(r.changes("d", "")))
	}
	equal(b, "changes were found", most > 0, true)
	history := func() int {
		snapshots := must(r.ListSnapshots(r.ctx(), &pb.ListSnapshotsRequest{Dataset: "d"}))(b).GetSnapshots()
		return len(r.changes("d", "")) + len(r.keysEnding(":timelines")) + len(r.archived("*.har.gz")) - sites + len(snapshots) - 1
	}
	for deadline := time.Now().Add(30 * time.Second); history() > 0 && time.Now().Before(deadline); {
		time.Sleep(200 * time.Millisecond)
	}
	testkit.AtMost(b, "items of history left after the retention", float64(history()), 0)
}
