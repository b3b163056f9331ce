// Package upload cuts a file into the messages of a stream.
package upload

import (
	"bytes"
	"io"
)

// ChunkBytes is how much of a file one message holds: well within the 4 MiB that gRPC clients accept by default.
const ChunkBytes = 1 << 20

// Send passes all of r to send, a chunk at a time. Each chunk is send's to keep.
func Send(r io.Reader, send func([]byte) error) error {
	for {
		var chunk bytes.Buffer
		if n, err := chunk.ReadFrom(io.LimitReader(r, ChunkBytes)); n == 0 || err != nil {
			return err
		}
		if err := send(chunk.Bytes()); err != nil {
			return err
		}
	}
}
