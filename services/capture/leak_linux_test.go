package capture

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	pb "github.com/onlooker/onlooker/proto/onlooker/v1"
)

// holdings are what visits could leak.
type holdings struct{ processes, descriptors, files, goroutines, heapMB, browserMB int }

func (h holdings) within(base holdings) bool {
	return h.processes <= base.processes && h.descriptors <= base.descriptors+20 && h.files <= base.files+10 &&
		h.goroutines <= base.goroutines+5 && h.heapMB <= base.heapMB+20 && h.browserMB <= base.browserMB+60
}

func measure(temp string) (h holdings) {
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	h.goroutines, h.heapMB = runtime.NumGoroutine(), int(memory.HeapAlloc>>20)
	_ = filepath.WalkDir(temp, func(string, os.DirEntry, error) error { h.files++; return nil })
	for family := []string{"self"}; len(family) > 0; family = family[1:] {
		dir := "/proc/" + family[0]
		descriptors, _ := os.ReadDir(dir + "/fd")
		h.processes, h.descriptors = h.processes+1, h.descriptors+len(descriptors)
		if status, _ := os.ReadFile(dir + "/status"); family[0] != "self" {
			var kb int
			_, anonymous, _ := strings.Cut(string(status), "RssAnon:")
			_, _ = fmt.Sscan(anonymous, &kb)
			h.browserMB += kb >> 10
		}
		threads, _ := filepath.Glob(dir + "/task/*/children")
		for _, thread := range threads {
			children, _ := os.ReadFile(thread)
			family = append(family, strings.Fields(string(children))...)
		}
	}
	return h
}

// settled waits for the holdings to be as wanted, and returns the last ones seen.
func settled(temp string, wanted func(holdings) bool) holdings {
	h := measure(temp)
	for deadline := time.Now().Add(30 * time.Second); !wanted(h) && time.Now().Before(deadline); h = measure(temp) {
		time.Sleep(300 * time.Millisecond)
	}
	return h
}

func testNoLeaks(t *testing.T, visits int) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	stale := filepath.Join(temp, "onlooker-browser-killed", "Default")
	if err := os.MkdirAll(stale, 0o700); err != nil {
		t.Fatal(err)
	}
	r := newRig(t, Options{})
	r.html("*.leak.example", `<img src="https://www.facebook.com/tr"><script>localStorage.a = 1</script>`)
	visit := func(from, to int) {
		var running sync.WaitGroup
		for i := from; i < to; i++ {
			running.Go(func() {
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				name := fmt.Sprintf("%d.leak.example", i)
				if i%10 == 0 {
					asked := hold(r, name, 1)
					go func() { <-asked; cancel() }()
				}
				recordings, err := r.Site(ctx, &pb.Site{Name: name}, waiting(0))
				if ctx.Err() == nil && (err != nil || recordings[0].Visit.Outcome != pb.Outcome_OUTCOME_OK) {
					t.Errorf("%s: %v, error %v", name, recordings, err)
				}
			})
		}
		running.Wait()
	}
	visit(-9, 0)
	var previous holdings
	base := settled(temp, func(h holdings) (steady bool) {
		steady, previous = h.processes == previous.processes && h.descriptors == previous.descriptors, h
		return steady
	})
	visit(0, visits)
	after := settled(temp, func(h holdings) bool { return h.within(base) })
	t.Logf("before %+v, after %+v", base, after)
	if !after.within(base) {
		t.Error("the visits left something behind")
	}
	r.Close()
	if left := measure(temp); left.processes != 1 || left.files != 1 {
		t.Errorf("after Close: %+v, want this process and an empty folder", left)
	}
}

func TestNoLeaks(t *testing.T) { testNoLeaks(t, 25) }
