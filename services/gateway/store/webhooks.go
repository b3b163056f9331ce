package store

import (
	"context"
	"slices"

	"github.com/redis/go-redis/v9"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	pb "github.com/onlooker/onlooker/proto/onlooker/v1"
)

// MaxWebhooks is how many webhooks a dataset may have.
const MaxWebhooks = 20

var webhookScript = script("webhook")

// Webhook is a webhook's record at one moment. It holds secrets.
type Webhook struct {
	*pb.StoredWebhook
	Dataset string // its ID
	read    string // the record as Redis had it; empty for a new webhook
}

// SaveWebhook stores a webhook. It reports false if that has been changed or deleted since it was read or last saved,
// or is new and one too many.
func (s *Store) SaveWebhook(ctx context.Context, w *Webhook) (bool, error) {
	data, err := proto.Marshal(w.StoredWebhook)
	if err != nil {
		return false, err
	}
	saved, err := s.call(ctx, webhookScript, RunID{Dataset: w.Dataset}, w.GetWebhook().GetId(), w.read, data, MaxWebhooks).Bool()
	if saved {
		w.read = string(data)
	}
	return saved, err
}

// DeleteWebhook reports whether the dataset had the webhook.
func (s *Store) DeleteWebhook(ctx context.Context, dataset, id string) (bool, error) {
	n, err := s.redis.HDel(ctx, key(dataset, "webhooks"), id).Result()
	return n > 0, failure(err)
}

// Webhooks reads a dataset's webhooks, oldest first.
func (s *Store) Webhooks(ctx context.Context, dataset string) ([]*Webhook, error) {
	return parseWebhooks(dataset, s.redis.HVals(ctx, key(dataset, "webhooks")))
}

// AllWebhooks reads the webhooks of every dataset.
func (s *Store) AllWebhooks(ctx context.Context) (all []*Webhook, _ error) {
	found, err := askEach(ctx, s, func(pipe redis.Pipeliner, id string) *redis.StringSliceCmd {
		return pipe.HVals(ctx, key(id, "webhooks"))
	})
	if err != nil {
		return nil, err
	}
	for id, reply := range found {
		webhooks, err := parseWebhooks(id, reply)
		if err != nil {
			return nil, err
		}
		all = append(all, webhooks...)
	}
	return all, nil
}

func parseWebhooks(dataset string, reply *redis.StringSliceCmd) (webhooks []*Webhook, _ error) {
	for _, record := range reply.Val() {
		w := &Webhook{new(pb.StoredWebhook), dataset, record}
		if err := proto.Unmarshal([]byte(record), w.StoredWebhook); err != nil {
			return nil, status.Errorf(codes.DataLoss, "read a webhook's record: %v", err)
		}
		webhooks = append(webhooks, w)
	}
	slices.SortFunc(webhooks, func(a, b *Webhook) int {
		return a.GetWebhook().GetCreateTime().AsTime().Compare(b.GetWebhook().GetCreateTime().AsTime())
	})
	return webhooks, failure(reply.Err())
}
