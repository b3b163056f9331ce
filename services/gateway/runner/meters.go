package runner

import (
	"context"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/metric"

	"github.com/onlooker/onlooker/services/gateway/store"
)

const scope = "github.com/onlooker/onlooker/services/gateway"

// Making an instrument fails only for a bad name, so the errors in this file are dropped.
type meters struct {
	committed, retried metric.Int64Counter
}

func newMeters() (m meters) {
	meter := otel.Meter(scope)
	m.committed, _ = meter.Int64Counter("onlooker.sites.committed", metric.WithDescription("Sites that runs have finished and counted"))
	m.retried, _ = meter.Int64Counter("onlooker.sites.retried", metric.WithDescription("Sites put off to a later pass, to be tried again or to confirm a change"))
	return m
}

func (m meters) count(ctx context.Context, result store.Result) {
	switch result {
	case store.Counted, store.Unloaded:
		m.committed.Add(ctx, 1)
	case store.Retry, store.Revisit:
		m.retried.Add(ctx, 1)
	}
}

// observe reports the runner's gauges until stop is called.
func (r *Runner) observe() (stop func()) {
	meter := otel.Meter(scope)
	queue, _ := meter.Int64ObservableGauge("onlooker.queue.sites", metric.WithDescription("Sites that running runs have yet to visit; the same on every gateway"))
	replicas, _ := meter.Int64ObservableGauge("onlooker.capture.replicas", metric.WithDescription("Capture replicas that this gateway is connected to"))
	registration, _ := meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		o.ObserveInt64(queue, r.queued.Load())
		o.ObserveInt64(replicas, int64(r.Replicas.Size()))
		return nil
	}, queue, replicas)
	return func() { _ = registration.Unregister() }
}
