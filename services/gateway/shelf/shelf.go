// Package shelf lays datasets out in the archive:
//
//	catalog/ID.json.gz                    the dataset's record, from which it can be restored
//	datasets/ID/rules/DIGEST.pb.gz        each set of rules that it has had
//	datasets/ID/notes/DIGEST.txt.gz       each caveat that its reports carry
//	datasets/ID/policy.yaml.gz            its policy, if it has one
//	datasets/ID/snapshots/RUN.pb.gz       the report of each finished run
//	datasets/ID/sites/XX/SITE/TOKEN/...   its sites' editions
//
// Errors are gRPC statuses.
package shelf

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/onlooker/onlooker/internal/archive"
	"github.com/onlooker/onlooker/internal/edition"
	pb "github.com/onlooker/onlooker/proto/onlooker/v1"
)

// Shards is how many folders a dataset's sites are spread over.
const Shards = 256

// Shelf is safe for concurrent use.
type Shelf struct {
	archive *archive.Archive
}

// New returns the shelf in an archive.
func New(a *archive.Archive) *Shelf { return &Shelf{a} }

func root(id string) string      { return "datasets/" + id }
func recordKey(id string) string { return "catalog/" + id + ".json.gz" }

func snapshotKey(id string, run uint32) string {
	return fmt.Sprintf("%s/snapshots/%010d.pb.gz", root(id), run)
}

// Site is the folder of a site's editions.
func (s *Shelf) Site(id, site string) edition.Folder { return s.Folder(id, archive.SiteFolder(site)) }

// Folder is Site for a name that Folders gave.
func (s *Shelf) Folder(id, name string) edition.Folder {
	return edition.Folder{Archive: s.archive, Path: root(id) + "/sites/" + name}
}

// Folders names the site folders in one of a dataset's shards.
func (s *Shelf) Folders(ctx context.Context, id string, shard int) ([]string, error) {
	prefix := fmt.Sprintf("%s/sites/%02x/", root(id), shard)
	var folders []string
	for key, err := range s.archive.Keys(ctx, prefix) {
		if err != nil {
			return nil, edition.Status(err)
		}
		name, _, _ := strings.Cut(strings.TrimPrefix(key, prefix), "/")
		folders = append(folders, fmt.Sprintf("%02x/%s", shard, name))
	}
	return slices.Compact(folders), nil
}

// PutRules stores rules for a dataset, and returns their key.
func (s *Shelf) PutRules(ctx context.Context, id string, rules *pb.Rules) (string, error) {
	data, err := proto.Marshal(rules)
	if err != nil {
		return "", err
	}
	digest := sha256.Sum256(data)
	key := fmt.Sprintf("%s/rules/%x.pb.gz", root(id), digest[:8])
	return key, edition.Status(s.archive.Put(ctx, key, data))
}

// Rules reads what PutRules stored.
func (s *Shelf) Rules(ctx context.Context, key string) (*pb.Rules, error) {
	rules := new(pb.Rules)
	return rules, edition.Status(s.read(ctx, key, rules, proto.Unmarshal))
}

func (s *Shelf) read(ctx context.Context, key string, into proto.Message, unmarshal func([]byte, proto.Message) error) error {
	data, err := s.archive.Get(ctx, key)
	if err != nil {
		return err
	}
	if err := unmarshal(data, into); err != nil {
		return fmt.Errorf("read archived %s: %w", key, err)
	}
	return nil
}

// PutNote stores a sentence for a dataset's reports.
func (s *Shelf) PutNote(ctx context.Context, id, note string) error {
	digest := sha256.Sum256([]byte(note))
	return edition.Status(s.archive.Put(ctx, fmt.Sprintf("%s/notes/%x.txt.gz", root(id), digest[:8]), []byte(note)))
}

// Notes reads what PutNote stored.
func (s *Shelf) Notes(ctx context.Context, id string) (notes []string, _ error) {
	for key, err := range s.archive.Keys(ctx, root(id)+"/notes/") {
		if err == nil && strings.HasSuffix(key, ".txt.gz") {
			var note []byte
			note, err = s.archive.Get(ctx, key)
			notes = append(notes, string(note))
		}
		if err != nil {
			return nil, edition.Status(err)
		}
	}
	return notes, nil
}

// PutRecord stores a dataset's record.
func (s *Shelf) PutRecord(ctx context.Context, record *pb.StoredDataset) error {
	data, err := pb.JSON(record)
	if err != nil {
		return err
	}
	return edition.Status(s.archive.Put(ctx, recordKey(record.GetId()), data))
}

// Records reads the records of the datasets with this name, newest first.
func (s *Shelf) Records(ctx context.Context, name string) ([]*pb.StoredDataset, error) {
	var records []*pb.StoredDataset
	for key, err := range s.archive.Keys(ctx, "catalog/") {
		record := new(pb.StoredDataset)
		if err == nil && strings.HasSuffix(key, ".json.gz") {
			err = s.read(ctx, key, record, protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, edition.Status(err)
		}
		if record.GetDataset().GetName() == name {
			records = append(records, record)
		}
	}
	slices.SortFunc(records, func(a, b *pb.StoredDataset) int {
		return b.GetDataset().GetCreateTime().AsTime().Compare(a.GetDataset().GetCreateTime().AsTime())
	})
	return records, nil
}

// PutSnapshot stores the report of a run.
func (s *Shelf) PutSnapshot(ctx context.Context, id string, run uint32, report *pb.Report) error {
	data, err := proto.Marshal(report)
	if err != nil {
		return err
	}
	return edition.Status(s.archive.Put(ctx, snapshotKey(id, run), data))
}

// Snapshot reads the report of a run.
func (s *Shelf) Snapshot(ctx context.Context, id string, run uint32) (*pb.Report, error) {
	report := new(pb.Report)
	err := s.read(ctx, snapshotKey(id, run), report, proto.Unmarshal)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, status.Errorf(codes.NotFound, "the dataset has no snapshot of run %d", run)
	}
	return report, edition.Status(err)
}

// Snapshots lists the runs that have a snapshot, newest first.
func (s *Shelf) Snapshots(ctx context.Context, id string) ([]uint32, error) {
	var runs []uint32
	for key, err := range s.archive.Keys(ctx, root(id)+"/snapshots/") {
		if err != nil {
			return nil, edition.Status(err)
		}
		if run, err := strconv.ParseUint(strings.TrimSuffix(path.Base(key), ".pb.gz"), 10, 32); err == nil {
			runs = append(runs, uint32(run))
		}
	}
	slices.Reverse(runs)
	return runs, nil
}

// PruneSnapshots deletes the snapshots that were saved before a time. The newest stays, whatever its age.
func (s *Shelf) PruneSnapshots(ctx context.Context, id string, before time.Time) error {
	runs, err := s.Snapshots(ctx, id)
	for i := len(runs) - 1; i > 0 && err == nil; i-- {
		var report *pb.Report
		if report, err = s.Snapshot(ctx, id, runs[i]); err != nil || !report.GetProvenance().GetCreateTime().AsTime().Before(before) {
			break
		}
		err = edition.Status(s.archive.Delete(ctx, snapshotKey(id, runs[i])))
	}
	return err
}

// Delete removes all that the archive holds of a dataset, starting with its record.
func (s *Shelf) Delete(ctx context.Context, id string) error {
	if err := s.archive.Delete(ctx, recordKey(id)); err != nil {
		return edition.Status(err)
	}
	return edition.Status(s.archive.DeleteFolder(ctx, root(id)))
}
