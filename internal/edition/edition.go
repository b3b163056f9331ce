// Package edition keeps a site's visits in a service's archive. An edition is all of the site's visits as of one
// token, in a folder of its own:
//
//	SITE-FOLDER/TOKEN/CONDITION.har.gz
//	SITE-FOLDER/TOKEN/edition.json.gz
//
// The last file is written last, and an edition without it does not count. The newest edition is the current one.
package edition

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/onlooker/onlooker/internal/archive"
	"github.com/onlooker/onlooker/internal/har"
	"github.com/onlooker/onlooker/internal/relay"
	pb "github.com/onlooker/onlooker/proto/onlooker/v1"
)

const (
	format    = 1
	indexFile = "edition.json.gz"
)

// Folder holds the editions of one site. Its errors are gRPC statuses, which Lasting tells apart.
type Folder struct {
	Archive *archive.Archive
	Path    string
}

// Lasting reports whether an error lies in the site's data, as opposed to an outage that waiting will mend.
func Lasting(err error) bool {
	switch status.Code(err) {
	case codes.InvalidArgument, codes.Internal, codes.DataLoss:
		return true
	default:
		return false
	}
}

// Status gives an error of the archive its gRPC code. It leaves nil alone.
func Status(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrNotExist):
		return status.Error(codes.DataLoss, err.Error())
	default:
		return status.Error(codes.Unavailable, err.Error())
	}
}

func (f Folder) dir(token uint64) string { return fmt.Sprintf("%s/%016d", f.Path, token) }

var visitFile = regexp.MustCompile(`^[0-9]{16}/[a-z0-9._+=-]+\.har\.gz$`)

// Holds reports whether an archive key is one that a visit in this folder could have.
func (f Folder) Holds(key string) bool {
	file, inside := strings.CutPrefix(key, f.Path+"/")
	return inside && visitFile.MatchString(file)
}

// tokens lists the complete editions and all editions, oldest first.
func (f Folder) tokens(ctx context.Context) (complete, all []uint64, err error) {
	for key, err := range f.Archive.Keys(ctx, f.Path+"/") {
		if err != nil {
			return nil, nil, Status(err)
		}
		dir, file, _ := strings.Cut(strings.TrimPrefix(key, f.Path+"/"), "/")
		if token, err := strconv.ParseUint(dir, 10, 64); err == nil {
			all = append(all, token)
			if file == indexFile {
				complete = append(complete, token)
			}
		}
	}
	return complete, slices.Compact(all), nil
}

// Get returns the edition with this token, or nil if there is no complete one.
func (f Folder) Get(ctx context.Context, token uint64) (*pb.Edition, error) {
	key := f.dir(token) + "/" + indexFile
	data, err := f.Archive.Get(ctx, key)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, Status(err)
	}
	e := new(pb.Edition)
	if err := (protojson.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(data, e); err != nil {
		return nil, status.Errorf(codes.DataLoss, "read archived %s: %v", key, err)
	}
	if e.GetFormat() > format {
		return nil, status.Errorf(codes.FailedPrecondition, "%s has format %d, from a newer Onlooker: upgrade this one", key, e.GetFormat())
	}
	return e, nil
}

// Current returns the newest edition and its token, or nil if the site has none.
func (f Folder) Current(ctx context.Context) (*pb.Edition, uint64, error) {
	return f.newestBelow(ctx, math.MaxUint64)
}

func (f Folder) newestBelow(ctx context.Context, limit uint64) (*pb.Edition, uint64, error) {
	complete, _, err := f.tokens(ctx)
	older, _ := slices.BinarySearch(complete, limit)
	if err != nil || older == 0 {
		return nil, 0, err
	}
	e, err := f.Get(ctx, complete[older-1])
	return e, complete[older-1], err
}

// Visits reads an edition's visits from their HAR files.
func (f Folder) Visits(ctx context.Context, e *pb.Edition) ([]*pb.Visit, error) {
	visits := make([]*pb.Visit, len(e.GetVisits()))
	for i, entry := range e.GetVisits() {
		visit := proto.CloneOf(entry)
		if source := entry.GetSource(); source != "" {
			data, err := f.Archive.Get(ctx, source)
			if err != nil {
				return nil, Status(err)
			}
			if visit, err = har.Read(data); err != nil {
				return nil, status.Errorf(codes.DataLoss, "read archived %s: %v", source, err)
			}
			visit.Source = source
		}
		visit.Site = e.GetSite()
		visits[i] = visit
	}
	return visits, nil
}

// Commit passes an edition through classify to aggregate. It counts on return, unless a later change came first.
func (f Folder) Commit(ctx context.Context, classify pb.ClassifyServiceClient, ticket *pb.Ticket, e *pb.Edition) (*pb.SubmitResponse, error) {
	visits, err := f.Visits(ctx, e)
	if err != nil {
		return nil, err
	}
	return relay.Submit(ctx, classify, ticket, visits)
}

// Delete removes editions, complete or not, and the site's folder if that leaves it empty.
func (f Folder) Delete(ctx context.Context, tokens ...uint64) error {
	for _, token := range tokens {
		// The index goes first, so that half an edition never looks complete.
		if err := f.Archive.Delete(ctx, path.Join(f.dir(token), indexFile)); err != nil {
			return Status(err)
		}
		if err := f.Archive.DeleteFolder(ctx, f.dir(token)); err != nil {
			return Status(err)
		}
	}
	_ = f.Archive.Delete(ctx, f.Path) // fails, as it should, while the folder holds anything
	return nil
}

// DeleteBelow removes every edition with a lower token.
func (f Folder) DeleteBelow(ctx context.Context, token uint64) error {
	_, all, err := f.tokens(ctx)
	if err != nil {
		return err
	}
	older, _ := slices.BinarySearch(all, token)
	return f.Delete(ctx, all[:older]...)
}

// Prune removes the editions that had been replaced before the given token. The current one never has.
func (f Folder) Prune(ctx context.Context, token uint64) error {
	complete, all, err := f.tokens(ctx)
	older, _ := slices.BinarySearch(complete, token)
	if err != nil || older == 0 {
		return err
	}
	return f.Delete(ctx, all[:slices.Index(all, complete[older-1])]...)
}
