package shelf

import (
	"context"
	"errors"
	"io/fs"

	"github.com/onlooker/onlooker/internal/edition"
)

func policyKey(id string) string { return root(id) + "/policy.yaml.gz" }

// PutPolicy stores the text of a dataset's policy. An empty one removes it.
func (s *Shelf) PutPolicy(ctx context.Context, id, text string) error {
	if text == "" {
		return edition.Status(s.archive.Delete(ctx, policyKey(id)))
	}
	return edition.Status(s.archive.Put(ctx, policyKey(id), []byte(text)))
}

// Policy reads what PutPolicy stored.
func (s *Shelf) Policy(ctx context.Context, id string) (string, error) {
	text, err := s.archive.Get(ctx, policyKey(id))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(text), edition.Status(err)
}
