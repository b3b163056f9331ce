package har

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"sync"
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
// The caller calls done when it no longer needs the text.
func unpack(data []byte) (text []byte, done func(), err error) {
	done = func() {}
	if bytes.HasPrefix(data, gzipMagic) {
		buffer := borrow(Size(data))
		done = func() { buffers.Put(buffer) }
		if err := gunzip(buffer, data); err != nil {
			return nil, done, fmt.Errorf("damaged gzip: %w", err)
		}
		data = buffer.Bytes()
	}
	text, err = toUTF8(data)
	return text, done, err
}

func toUTF8(data []byte) (text []byte, err error) {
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

var decompressors = sync.Pool{New: func() any { return new(gzip.Reader) }}

// gunzip stops one byte past MaxSize.
func gunzip(into *bytes.Buffer, data []byte) error {
	z := decompressors.Get().(*gzip.Reader)
	defer decompressors.Put(z)
	if err := z.Reset(bytes.NewReader(data)); err != nil {
		return err
	}
	_, err := into.ReadFrom(io.LimitReader(z, MaxSize+1))
	return err
}

// Size estimates how large a file is once it is decompressed.
func Size(data []byte) int64 { return unpackedSize(bytes.NewReader(data), int64(len(data))) }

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
