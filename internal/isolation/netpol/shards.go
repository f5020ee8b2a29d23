package netpol

import (
	"crypto/sha256"
	"iter"
)

// maxShard is roughly the most bytes of peers in one policy. The API server stores objects of up to 1.5 MiB,
// and each change to a list of teams rewrites one of these.
const maxShard = 48 << 10

// shards splits the peers of a rule over several policies. It yields a name for each, which is empty if one will do.
// The split goes by a hash, so a peer that comes or goes changes one policy.
func shards[T any](peers []T, text func(T) string) iter.Seq2[string, []T] {
	return func(yield func(string, []T) bool) { splitShard("", peers, text, yield) }
}

func splitShard[T any](name string, peers []T, text func(T) string, yield func(string, []T) bool) bool {
	size := 0
	for _, peer := range peers {
		size += len(text(peer)) + 3
	}
	if size <= maxShard || len(peers) == 1 || len(name) == sha256.Size {
		return len(peers) == 0 || yield(name, peers)
	}
	var halves [2][]T
	for _, peer := range peers {
		half := sha256.Sum256([]byte(text(peer)))[len(name)] & 1
		halves[half] = append(halves[half], peer)
	}
	return splitShard(name+"0", halves[0], text, yield) && splitShard(name+"1", halves[1], text, yield)
}
