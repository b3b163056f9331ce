package har

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// RecordedSite returns the site that one of Onlooker's own files is a visit to, from the file's start alone.
// It is empty for any other file, and for one that cannot be read.
func (f File) RecordedSite() string {
	// A pipe can be read only once.
	if info, err := os.Stat(f.Path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(f.Path)
	if err != nil {
		return ""
	}
	defer file.Close()
	in := bufio.NewReaderSize(file, 1024)
	var text io.Reader = in
	if magic, _ := in.Peek(len(gzipMagic)); bytes.Equal(magic, gzipMagic) {
		if text, err = gzip.NewReader(in); err != nil {
			return ""
		}
	}
	return recordedSite(json.NewDecoder(io.LimitReader(text, 16<<20)))
}

// recordedSite relies on the additions coming first in the log, as Marshal and Scrub both write them.
func recordedSite(decoder *json.Decoder) string {
	for _, want := range []json.Token{json.Delim('{'), "log", json.Delim('{')} {
		if token, _ := decoder.Token(); token != want {
			return ""
		}
	}
	for {
		token, _ := decoder.Token()
		key, _ := token.(string)
		if key == "_visit" {
			var visit struct{ Site struct{ Name string } }
			_ = decoder.Decode(&visit) // Read reports the damage
			return visit.Site.Name
		}
		if !strings.HasPrefix(key, "_") || decoder.Decode(new(json.RawMessage)) != nil {
			return ""
		}
	}
}

// Screenshot returns the JPEG in one of Onlooker's own files, or nil if it has none that can be read.
func (f File) Screenshot() []byte {
	if f.RecordedSite() == "" {
		return nil
	}
	data, err := f.Load()
	if err != nil {
		return nil
	}
	return Screenshot(data)
}

// Screenshot returns the JPEG in a HAR, gzipped or not, or nil if it has none that can be read.
func Screenshot(data []byte) []byte {
	var file struct {
		Log struct {
			Screenshot []byte `json:"_screenshot"`
		} `json:"log"`
	}
	text, done, err := unpack(data)
	defer done()
	if err != nil || decode(text, &file) != nil {
		return nil
	}
	return file.Log.Screenshot
}
