package aggregate

import (
	"context"
	"sync"
	"time"
)

const (
	// batchSize bounds how long one script holds Redis.
	batchSize = 64
	// batchTimeout stands in for the deadline of the caller that writes a batch, as others depend on it.
	batchTimeout = 30 * time.Second
)

// batcher writes together the commits that arrive for a dataset while an earlier write is under way. They share most
// of their counters and one fsync. A lone commit waits for nothing.
type batcher struct {
	mu   sync.Mutex
	last map[string]*batch // by the dataset's key; the batch that is filling or being written
}

type batch struct {
	changes []*change
	closed  bool // it is being written
	done    chan struct{}
}

// commit returns when the change has been written or has failed. The first caller in a batch writes it.
func (b *batcher) commit(ctx context.Context, d dataset, c *change) error {
	mine, previous, first := b.join(d.key, c)
	if first {
		if previous != nil {
			<-previous.done
		}
		b.write(ctx, d, mine)
	}
	select {
	case <-mine.done:
		return c.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (b *batcher) join(key string, c *change) (mine, previous *batch, first bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	mine = b.last[key]
	if first = mine == nil || mine.closed || len(mine.changes) == batchSize; first {
		mine, previous = &batch{done: make(chan struct{})}, mine
		b.last[key] = mine
	}
	mine.changes = append(mine.changes, c)
	return mine, previous, first
}

func (b *batcher) write(ctx context.Context, d dataset, mine *batch) {
	b.mu.Lock()
	mine.closed = true
	b.mu.Unlock()

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), batchTimeout)
	defer cancel()
	d.apply(ctx, commitScript, mine.changes)

	b.mu.Lock()
	defer b.mu.Unlock()
	if b.last[d.key] == mine {
		delete(b.last, d.key)
	}
	close(mine.done)
}
