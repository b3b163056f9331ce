package aggregate

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// storeFormat is the version of all that a dataset keeps in Redis. Adding a table does not change it.
const storeFormat = "1"

// A dropped dataset leaves this state, for long enough to refuse any commit that was on its way.
const (
	dropped    = "dropped"
	droppedFor = 24 * time.Hour
)

var (
	//go:embed lua/read.lua
	readSource string
	readScript = redis.NewScript(readSource)
	//go:embed lua/drop.lua
	dropSource string
	dropScript = redis.NewScript(dropSource)
)

// dataset is one dataset's counters in Redis. Its keys share a hash tag, and so a shard of a cluster:
//
//	KEY              the format, or "dropped"
//	KEY:sites        hash: site -> record, tombstones too
//	KEY:order:ORDER  sorted set: the sites in an order, each with its signature
//	KEY:rows:FAMILY  hash: row key -> counters as a JSON array
//	KEY:rank:FAMILY  sorted set: a ranking's row keys, scored by their negated first counter. A scored
//	                 family has only its base in the hash
//	KEY:census       hash: family -> how many rows it has, in all and by counter
//	KEY:before       hash, during a recount: what changed fields held when it began
type dataset struct {
	redis redis.UniversalClient
	key   string
}

// openDataset takes an ID, or "ID/GENERATION". All generations are on the shard of the hash tag {ID}.
func openDataset(client redis.UniversalClient, id string) (dataset, error) {
	tag, generation, _ := strings.Cut(id, "/")
	if tag == "" || strings.ContainsAny(id, "{}:") {
		return dataset{}, status.Errorf(codes.InvalidArgument, "dataset_id %q is empty, or holds a brace or a colon", id)
	}
	return dataset{client, "onlooker:{" + tag + "}:counters/" + generation}, nil
}

func (d dataset) sub(name string) string {
	return d.key + ":" + name
}

func (f family) String() string {
	return strconv.Itoa(int(f.kind)) + f.table + separator + f.scope
}

func parseFamily(name string) family {
	table, scope, _ := strings.Cut(name[1:], separator)
	return family{kind(name[0] - '0'), table, scope}
}

func (v values) String() string {
	text := append(make([]byte, 0, 64), '[')
	for i, n := range v {
		if i > 0 {
			text = append(text, ',')
		}
		text = strconv.AppendInt(text, n, 10)
	}
	return string(append(text, ']'))
}

func parseValues(text string) (values, error) {
	var v values
	for field := range strings.FieldsFuncSeq(strings.Trim(text, "[]"), func(r rune) bool { return r == ',' }) {
		n, err := strconv.ParseInt(field, 10, 64)
		if err != nil {
			return nil, damaged("the counters %q", text)
		}
		v = append(v, n)
	}
	return v, nil
}

// scoreRow is the row that a score stands for.
func scoreRow(score float64) string {
	return values{-int64(score)}.String()
}

func damaged(what string, args ...any) error {
	return status.Errorf(codes.DataLoss, "cannot read "+what+" in Redis; rebuild the dataset from its archive", args...)
}

var errDropped = status.Error(codes.NotFound, "the dataset has been deleted")

// usable judges a dataset's state. One that was never written to is empty.
func usable(state string) error {
	switch state {
	case "", storeFormat:
		return nil
	case dropped:
		return errDropped
	default:
		return status.Errorf(codes.FailedPrecondition,
			"the dataset's counters are in format %q, and this Onlooker reads format %s: upgrade it", state, storeFormat)
	}
}

func (d dataset) check(ctx context.Context) error {
	state, err := d.redis.Get(ctx, d.key).Result()
	if err != nil && !errors.Is(err, redis.Nil) {
		return err
	}
	return usable(state)
}

// fields reads some fields of one of the dataset's hashes. A missing one is empty.
func (d dataset) fields(ctx context.Context, hash string, names []string) ([]string, error) {
	if len(names) == 0 {
		return nil, nil
	}
	found, err := d.redis.HMGet(ctx, d.sub(hash), names...).Result()
	return texts(found), err
}

func texts(replies []any) []string {
	out := make([]string, len(replies))
	for i, reply := range replies {
		out[i], _ = reply.(string)
	}
	return out
}

// read gives what counters.read(topRows) would.
func (d dataset) read(ctx context.Context) (snapshot, error) {
	reply, err := readScript.Run(ctx, d.redis, []string{d.key}, storeFormat, topRows-1).StringSlice()
	if err != nil {
		return nil, err
	}
	if err := usable(reply[0]); err != nil {
		return nil, err
	}
	s := snapshot{}
	for reply = reply[1:]; len(reply) > 0; {
		n, _ := strconv.Atoi(reply[2])
		if s[parseFamily(reply[0])], err = parseReading(reply[1], reply[3:3+2*n]); err != nil {
			return nil, err
		}
		reply = reply[3+2*n:]
	}
	return s, nil
}

// parseReading takes a family's census, and the keys and counters of its rows by turns.
func parseReading(censusText string, pairs []string) (reading, error) {
	counts, err := parseValues(censusText)
	rows := map[string]values{}
	for i := 0; i < len(pairs); i += 2 {
		v, rowErr := parseValues(pairs[i+1])
		if err = cmp.Or(err, rowErr); v != nil {
			rows[pairs[i]] = v
		}
	}
	return reading{base: rows[baseKey], rows: inOrder(rows), total: counts.at(1), nonzero: counts[min(2, len(counts)):]}, err
}

func (d dataset) drop(ctx context.Context) error {
	if err := d.check(ctx); err != nil && !errors.Is(err, errDropped) {
		return err
	}
	args := []any{dropped, int(droppedFor.Seconds())}
	for _, o := range orders {
		args = append(args, o.name)
	}
	return dropScript.Run(ctx, d.redis, []string{d.key}, args...).Err()
}
