package onlookerv1

import (
	"bytes"
	"encoding/json"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// JSONOptions give the JSON of every file and response: snake_case, with zeros printed and absent fields left out.
var JSONOptions = protojson.MarshalOptions{UseProtoNames: true, EmitDefaultValues: true}

// JSON encodes a message on one line. Unlike protojson's, its spacing is the same in every build.
func JSON(m proto.Message) ([]byte, error) {
	loose, err := JSONOptions.Marshal(m)
	if err != nil {
		return nil, err
	}
	var compact bytes.Buffer
	err = json.Compact(&compact, loose)
	return compact.Bytes(), err
}
