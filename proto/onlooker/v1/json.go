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
	if summary, ok := m.(*VisitSummary); ok {
		return summary.withoutUnmeasured(compact.Bytes()), err
	}
	return compact.Bytes(), err
}

// withoutUnmeasured removes the lists that are empty because nobody looked, since a proto list cannot be absent.
func (s *VisitSummary) withoutUnmeasured(line []byte) []byte {
	for member, measured := range map[string]bool{
		`,"libraries":[]`: s.LibraryCount != nil,
	} {
		if !measured {
			line = bytes.Replace(line, []byte(member), nil, 1)
		}
	}
	return line
}
