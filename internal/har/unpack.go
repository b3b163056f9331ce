package har

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the most bytes that a file may hold, both as stored and decompressed.
const MaxSize = 1 << 30

var errTooLarge = fmt.Errorf("larger than the limit of %d MiB for one HAR file", MaxSize>>20)

var gzipMagic = []byte{0x1f, 0x8b}

// unpack returns a file's content as valid UTF-8 without a byte-order mark.
func unpack(data []byte) (text []byte, err error) {
	if bytes.HasPrefix(data, gzipMagic) {
		if data, err = gunzip(data); err != nil {
			return nil, err
		}
	}
	if len(data) > MaxSize {
		return nil, errTooLarge
	}
	// Checking is many times faster than decoding, which would change nothing.
	if utf8.Valid(data) {
		return bytes.TrimPrefix(data, []byte("\ufeff")), nil
	}
	text, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	return text, err
}

// gunzip stops one byte past MaxSize.
func gunzip(data []byte) ([]byte, error) {
	z, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("damaged gzip: %w", err)
	}
	size := unpackedSize(bytes.NewReader(data), int64(len(data)))
	text := bytes.NewBuffer(make([]byte, 0, size+2*bytes.MinRead))
	if _, err := text.ReadFrom(io.LimitReader(z, MaxSize+1)); err != nil {
		return nil, fmt.Errorf("damaged gzip: %w", err)
	}
	return text.Bytes(), nil
}

// unpackedSize estimates a file's decompressed size from its gzip trailer, if it has one.
func unpackedSize(file io.ReaderAt, size int64) int64 {
	var magic [2]byte
	var trailer [4]byte
	if _, err := file.ReadAt(magic[:], 0); err != nil || !bytes.Equal(magic[:], gzipMagic) {
		return size
	}
	if _, err := file.ReadAt(trailer[:], size-4); err != nil {
		return size
	}
	const bestRatio = 1032 // of deflate; a damaged trailer can claim anything
	return min(int64(binary.LittleEndian.Uint32(trailer[:])), size*bestRatio, MaxSize)
}
