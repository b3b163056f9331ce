package sampleweb

import (
	"net/http"
	"slices"
	"sync"
)

// Served is one request that a host received.
type Served struct {
	Method string
	URL    string
	Header http.Header
}

// logLimit keeps a long-running demo from growing without end.
const logLimit = 200_000

// Log holds the latest requests served: at least the last 100,000.
type Log struct {
	mu     sync.Mutex
	served []Served
}

// Served returns the requests so far, oldest first.
func (l *Log) Served() []Served {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.served)
}

func (l *Log) record(r *http.Request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.served) == logLimit {
		l.served = slices.Delete(l.served, 0, logLimit/2)
	}
	l.served = append(l.served, Served{r.Method, r.URL.String(), r.Header.Clone()})
}
