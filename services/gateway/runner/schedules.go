package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	pb "github.com/onlooker/onlooker/proto/onlooker/v1"
	"github.com/onlooker/onlooker/services/gateway/schedule"
	"github.com/onlooker/onlooker/services/gateway/store"
)

// keepSchedules starts the runs that are due.
func (r *Runner) keepSchedules(ctx context.Context) error {
	ids, first := r.Store.Due(ctx, time.Now())
	for _, id := range ids {
		if err := r.startDue(ctx, id); !errors.Is(err, store.ErrGone) {
			first = cmp.Or(first, err)
		}
	}
	return first
}

// startDue waits while the dataset has any run. The due time names the request, so all gateways start the same run,
// as does one that comes back after dying between the two steps.
func (r *Runner) startDue(ctx context.Context, id string) error {
	monitor, err := r.Store.Monitor(ctx, id)
	due := monitor.GetNextRunTime().AsTime()
	if monitor.GetSchedule() == nil || due.After(time.Now()) {
		return err
	}
	if active, err := r.Store.Active(ctx, id); len(active) > 0 || err != nil {
		return err
	}
	next, err := schedule.Next(monitor.GetSchedule(), due, time.Now())
	if err != nil {
		return err
	}
	if _, err := r.Store.Begin(ctx, id, fmt.Sprint("schedule ", due.UnixMicro()), pb.RunKind_RUN_KIND_REVISIT, nil); err != nil {
		return err
	}
	r.Poke(id)
	return r.Store.Postpone(ctx, id, monitor, next)
}
