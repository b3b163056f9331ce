package sitelist

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
)

// choose applies Top and then Random.
func choose[T any](rows []T, options Options, describe func(T) (name string, rank uint32)) []T {
	rows = lowest(rows, options.Top, func(r T) uint64 {
		_, rank := describe(r)
		return uint64(rank - 1) // 0 wraps round, so that sites without a rank come last
	})
	return lowest(rows, options.Random, func(r T) uint64 {
		name, _ := describe(r)
		sum := sha256.Sum256(fmt.Appendf(nil, "%d %s", options.Seed, name))
		return binary.BigEndian.Uint64(sum[:])
	})
}

// lowest keeps the n rows with the lowest keys, in their order. An n of 0 keeps all.
func lowest[T any](rows []T, n int, key func(T) uint64) []T {
	if n == 0 || n >= len(rows) {
		return rows
	}
	keys, order := make([]uint64, len(rows)), make([]int, len(rows))
	for i, r := range rows {
		keys[i], order[i] = key(r), i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(keys[a], keys[b]), a-b) })
	slices.Sort(order[:n])
	kept := make([]T, n)
	for i := range kept {
		kept[i] = rows[order[i]]
	}
	return kept
}
