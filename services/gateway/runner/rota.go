package runner

import (
	"context"
	"slices"
	"sync"

	"github.com/onlooker/onlooker/services/gateway/store"
)

// rota holds the runs that have tasks, and gives each its turn. A newcomer goes first, so that a single site is served
// next however long the other runs are.
type rota struct {
	mu      sync.Mutex
	runs    []store.RunID
	offered chan struct{} // closed and replaced when a run joins
}

func newRota() *rota { return &rota{offered: make(chan struct{})} }

func (q *rota) offer(run store.RunID) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !slices.Contains(q.runs, run) {
		q.runs = slices.Insert(q.runs, 0, run)
		close(q.offered)
		q.offered = make(chan struct{})
	}
}

func (q *rota) withdraw(run store.RunID) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.runs = slices.DeleteFunc(q.runs, func(other store.RunID) bool { return other == run })
}

// next returns the run whose turn it is, and sends it to the back.
func (q *rota) next() (store.RunID, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.runs) == 0 {
		return store.RunID{}, false
	}
	run := q.runs[0]
	q.runs = append(q.runs[1:], run)
	return run, true
}

// await blocks until there is a run. It reports false once ctx has ended.
func (q *rota) await(ctx context.Context) bool {
	q.mu.Lock()
	empty, offered := len(q.runs) == 0, q.offered
	q.mu.Unlock()
	if empty {
		select {
		case <-offered:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}
