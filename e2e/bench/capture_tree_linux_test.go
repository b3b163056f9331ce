package bench_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// treeCost is what a command and all its descendants used.
type treeCost struct {
	cpu, ownCPU float64 // seconds: of all, and of the first process alone
	peakMB      float64 // the highest sum of proportional set sizes
}

// measureTree runs a command. Its orphans become this process's children, so that their CPU time is counted too.
func measureTree(b *testing.B, cmd *exec.Cmd) (cost treeCost) {
	b.Helper()
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		b.Fatal(err)
	}
	defer func() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0) }()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	before := reapedCPU()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	// WNOWAIT leaves the ended process to be looked at.
	for ended := (unix.Siginfo{}); ended.Signo == 0; time.Sleep(200 * time.Millisecond) {
		cost.peakMB = max(cost.peakMB, treeMB(cmd.Process.Pid))
		if err := unix.Waitid(unix.P_PID, cmd.Process.Pid, &ended, unix.WEXITED|unix.WNOWAIT|unix.WNOHANG, nil); err != nil {
			b.Fatal(err)
		}
	}
	cost.ownCPU = ownCPU(cmd.Process.Pid)
	if err := cmd.Wait(); err != nil {
		b.Fatalf("%s: %v\n%s", cmd.Path, err, &stderr)
	}
	for deadline := time.Now().Add(5 * time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if _, err := unix.Wait4(-1, nil, unix.WNOHANG, nil); err != nil {
			break
		}
	}
	cost.cpu = reapedCPU() - before
	return cost
}

func reapedCPU() float64 {
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_CHILDREN, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}

func ownCPU(pid int) float64 {
	const ticksPerSecond = 100
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	var user, system float64
	_, _ = fmt.Sscan(strings.Join(strings.Fields(string(stat[bytes.LastIndexByte(stat, ')'):]))[12:14], " "), &user, &system)
	return (user + system) / ticksPerSecond
}

func treeMB(pid int) (mb float64) {
	rollup, _ := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid))
	_, pss, _ := strings.Cut(string(rollup), "\nPss:")
	_, _ = fmt.Sscan(pss, &mb)
	mb /= 1024
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, thread := range threads {
		children, _ := os.ReadFile(thread)
		for child := range strings.FieldsSeq(string(children)) {
			_, _ = fmt.Sscan(child, &pid)
			mb += treeMB(pid)
		}
	}
	return mb
}
