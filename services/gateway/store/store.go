// Package store keeps the gateway's state in Redis: the catalog of datasets, their sites, their runs with a stream of
// tasks each, the chores that a crash may leave half done, and their schedules, baselines, changes and webhooks.
//
// A dataset's keys share the hash tag {ID}, and every change to them is one script that is safe to run twice.
// Errors are gRPC statuses.
package store

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"strings"

	"github.com/redis/go-redis/v9"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Format is the version of what the gateway stores for a dataset, in Redis and in the archive.
const Format = 1

// ErrGone means that the dataset has been deleted.
var ErrGone = status.Error(codes.NotFound, "the dataset has been deleted")

// Store is safe for concurrent use, by any number of gateways.
type Store struct {
	redis redis.UniversalClient
}

// New returns the store that a Redis server holds.
func New(client redis.UniversalClient) *Store { return &Store{client} }

// The keys of a dataset, and of one of its runs, in the order of lua/prelude.lua.
var (
	datasetKeys = []string{"dataset", "sites", "runs", "active", "removals", "notes", string(Removal), string(Import), string(OldCounters),
		"baselines", "changes", "timelines", "webhooks"}
	runKeys = []string{"", ":queue", ":later", ":claims", ":problem"}
)

func key(dataset, name string) string { return "onlooker:gateway:{" + dataset + "}:" + name }

// RunID names a run among all datasets.
type RunID struct {
	Dataset string // its ID
	Number  uint32
}

func (r RunID) key(suffix string) string {
	return key(r.Dataset, fmt.Sprint("run:", r.Number, suffix))
}

func (r RunID) keys() []string {
	keys := make([]string, 0, len(datasetKeys)+len(runKeys))
	for _, name := range datasetKeys {
		keys = append(keys, key(r.Dataset, name))
	}
	for _, suffix := range runKeys {
		keys = append(keys, r.key(suffix))
	}
	return keys
}

//go:embed lua
var lua embed.FS

// script loads a dataset's script, with the prelude put after its first line.
func script(name string) *redis.Script {
	prelude, err1 := lua.ReadFile("lua/prelude.lua")
	source, err2 := lua.ReadFile("lua/" + name + ".lua")
	if err := errors.Join(err1, err2); err != nil {
		panic(err)
	}
	flags, body, _ := strings.Cut(string(source), "\n")
	return redis.NewScript(flags + "\n" + string(prelude) + body)
}

func (s *Store) call(ctx context.Context, script *redis.Script, run RunID, args ...any) *redis.Cmd {
	cmd := script.Run(ctx, s.redis, run.keys(), append([]any{run.Number}, args...)...)
	cmd.SetErr(failure(cmd.Err()))
	return cmd
}

// failure gives an error of Redis its gRPC code. It leaves nil and redis.Nil alone.
func failure(err error) error {
	switch {
	case err == nil || errors.Is(err, redis.Nil):
		return err
	case redis.HasErrorPrefix(err, "GONE"):
		return ErrGone
	case redis.IsOOMError(err):
		return status.Error(codes.Unavailable, "Redis is full: raise its maxmemory, or delete a dataset")
	default:
		return status.Errorf(codes.Unavailable, "Redis: %v", err)
	}
}
