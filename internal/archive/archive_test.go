package archive

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gocloud.dev/blob"
)

// filled is a new archive that holds keys: in a folder, or in the bucket whose URL is in ONLOOKER_TEST_ARCHIVE.
func filled(t *testing.T, keys ...string) *Archive {
	t.Helper()
	location := "file://" + t.TempDir() + "/new"
	if bucket := os.Getenv("ONLOOKER_TEST_ARCHIVE"); bucket != "" {
		location = bucket + "&prefix=" + rand.Text() + "/"
	}
	a, err := Open(t.Context(), location)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = a.Close() })
	for _, key := range keys {
		if err := a.Put(t.Context(), key, []byte("in "+key)); err != nil {
			t.Fatal(err)
		}
	}
	return a
}

func wantKeys(t *testing.T, a *Archive, prefix string, want ...string) {
	t.Helper()
	var keys []string
	for key, err := range a.Keys(t.Context(), prefix) {
		if err != nil {
			t.Fatal(err)
		}
		keys = append(keys, key)
	}
	if diff := cmp.Diff(want, keys); diff != "" {
		t.Errorf("Keys(%q): %s", prefix, diff)
	}
}

func TestKeys(t *testing.T) {
	a := filled(t, "d/a/2", "d/a/1/x+y=z", "d/ab/1", "d/b", "e")
	wantKeys(t, a, "", "d/a/1/x+y=z", "d/a/2", "d/ab/1", "d/b", "e")
	wantKeys(t, a, "d/a", "d/a/1/x+y=z", "d/a/2", "d/ab/1")
	wantKeys(t, a, "d/a/", "d/a/1/x+y=z", "d/a/2")
	wantKeys(t, a, "d/none/")
}

func TestAnUnfinishedPutIsNoKey(t *testing.T) {
	a := filled(t, "a/1")
	w, err := a.bucket.NewWriter(t.Context(), "a/2", &blob.WriterOptions{ContentType: "application/gzip"})
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	wantKeys(t, a, "a/", "a/1")
}

func TestBadLocationsKeepTheirSecrets(t *testing.T) {
	for _, location := range []string{"s3://key:hunter2@bucket", "s3://key:a/hunter2@bucket", "ftp://host/hunter2"} {
		if _, err := Open(t.Context(), location); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", location, err)
		}
	}
}

func TestPutGetDelete(t *testing.T) {
	a := filled(t, "a/1", "a/2", "ab/1", "b/1", "a/1")
	if got, err := a.Get(t.Context(), "a/2"); err != nil || string(got) != "in a/2" {
		t.Errorf("Get = %q, %v", got, err)
	}
	if err := errors.Join(a.DeleteFolder(t.Context(), "a"), a.Delete(t.Context(), "b/1"), a.Delete(t.Context(), "b/1")); err != nil {
		t.Fatal(err)
	}
	if _, err := a.Get(t.Context(), "a/2"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("Get of a deleted key: %v", err)
	}
	for _, folder := range []string{"", ".", "../new"} {
		if a.DeleteFolder(t.Context(), folder) == nil {
			t.Errorf("DeleteFolder(%q) was allowed", folder)
		}
	}
	wantKeys(t, a, "", "ab/1")
}

func TestSiteFoldersAreSafeAndDistinct(t *testing.T) {
	seen := map[string]bool{}
	long := "https://a.example/" + strings.Repeat("x", 500)
	for _, site := range []string{"a.example", "https://a.example/A", "https://a.example/a", "../../etc", long + "1", long + "2"} {
		folder := SiteFolder(site)
		if seen[folder] || !fs.ValidPath(folder) || strings.Count(folder, "/") != 1 || len(folder) > 128 {
			t.Errorf("SiteFolder(%q) = %q", site, folder)
		}
		seen[folder] = true
	}
}
