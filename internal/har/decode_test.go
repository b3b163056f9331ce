package har

import (
	"encoding/json"
	"reflect"
	"testing"
	"unicode/utf8"
)

// FuzzDecode holds the fast decoder, which uses unsafe, to the standard library's results.
func FuzzDecode(f *testing.F) {
	f.Add([]byte(`{"log":{"_format":1,"_visit":{"a":[1]},"creator":{"name":"x","version":1.5},"pages":[{"id":1,"title":"\u00e9\ud83d"}],
		"entries":[null,{"pageref":"1","x":[{"y":"\"\\"},-1e9,true],"_navigation":true,"request":{"URL":"a\/b","headers":[{"name":"a","value":"b"}]},
		"response":{"status":"200","content":{"size":-1,"mimeType":null,"text":"\n"},"_error":{}}}]}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if !utf8.Valid(data) {
			return // unpack lets none through
		}
		var got, want slimFile
		err, wantErr := decode(data, &got), json.Unmarshal(data, &want)
		if (err == nil) != (wantErr == nil) {
			t.Fatalf("error %v, and the standard library's %v", err, wantErr)
		}
		if err == nil && !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, and the standard library %+v", got.Log, want.Log)
		}
	})
}
