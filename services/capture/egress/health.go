package egress

import (
	"context"
	"errors"
	"fmt"
	"net"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"

	pb "github.com/onlooker/onlooker/proto/onlooker/v1"
)

// ErrOffline means that our own network or proxy is down, so a failure says nothing about a site.
var ErrOffline = errors.New("the network is down")

// witnesses is how many servers that answered before must all be gone for the network to count as down.
const witnesses = 4

// health remembers the latest connections that worked.
type health struct {
	checking sync.Mutex // one check serves all who wait for it

	mu     sync.Mutex
	latest time.Time
	recent []string
}

func (h *health) reached(address string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.latest = time.Now()
	if !slices.Contains(h.recent, address) {
		// The very first stays, since the latest few may all be one site's, and that site may shut us out.
		if h.recent = slices.Concat([]string{address}, h.recent); len(h.recent) > witnesses {
			h.recent = slices.Delete(h.recent, witnesses-1, witnesses)
		}
	}
}

func (h *health) state() (time.Time, []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.latest, h.recent
}

// Blame returns an error that wraps ErrOffline if a failure is the fault of our network, and nil if it is
// the server's or there is none. However many sites fail, that alone is no evidence against the network.
func (n *Network) Blame(ctx context.Context, f *Failure) error {
	if f == nil || f.Outcome == pb.Outcome_OUTCOME_DENIED || errors.Is(f.err, syscall.ECONNREFUSED) {
		return nil
	}
	if errors.Is(f.err, ErrOffline) {
		return f.err
	}
	n.health.checking.Lock()
	defer n.health.checking.Unlock()
	latest, recent := n.health.state()
	switch {
	case latest.After(f.when):
		return nil
	case len(recent) < witnesses && n.resolverIsDown(ctx, f):
		return fmt.Errorf("%w: the DNS resolver gives no answers (%s)", ErrOffline, f.Cause)
	case len(recent) < witnesses || slices.ContainsFunc(recent, func(address string) bool { return n.answers(ctx, address) }):
		return nil
	default:
		return fmt.Errorf("%w: servers that answered before no longer do (%s)", ErrOffline, f.Cause)
	}
}

// answers reports whether anything comes back from a server, even a refusal.
func (n *Network) answers(ctx context.Context, address string) bool {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout/witnesses)
	defer cancel()
	conn, failure := n.dial(ctx, address)
	if failure != nil {
		return errors.Is(failure.err, syscall.ECONNREFUSED)
	}
	_ = conn.Close()
	return true
}

// resolverIsDown tells a broken domain from a broken resolver by asking for the root zone.
func (n *Network) resolverIsDown(ctx context.Context, f *Failure) bool {
	dns, ok := errors.AsType[*net.DNSError](f.err)
	// "No such host" is an answer, except on macOS, which also says so when it has no network.
	if !ok || dns.IsNotFound && runtime.GOOS != "darwin" {
		return false
	}
	_, err := n.resolver.LookupNS(ctx, ".")
	dns, ok = errors.AsType[*net.DNSError](err)
	return ok && (!dns.IsNotFound || runtime.GOOS == "darwin")
}
