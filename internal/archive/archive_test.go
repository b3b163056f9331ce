package archive

import (
	"errors"
	"io/fs"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestFolder(t *testing.T) {
	a, err := Open(t.Context(), "file://"+t.TempDir()+"/new")
	if err != nil {
		t.Fatal(err)
	}
	defer a.Close()
	for _, key := range []string{"a/1", "a/2", "ab/1", "b/1", "a/1"} {
		if err := a.Put(t.Context(), key, []byte("in "+key)); err != nil {
			t.Fatal(err)
		}
	}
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
	var keys []string
	for key, err := range a.Keys(t.Context(), "") {
		if err != nil {
			t.Fatal(err)
		}
		keys = append(keys, key)
	}
	if diff := cmp.Diff([]string{"ab/1"}, keys); diff != "" {
		t.Error(diff)
	}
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
