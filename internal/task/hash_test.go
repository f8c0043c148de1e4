package task

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func hash[K comparable](t *testing.T, key K) uint64 {
	t.Helper()
	h, err := HashOf[K]()
	require.NoError(t, err)
	return h(key)
}

type compoundKey struct {
	Flag bool
	Name string
	_    int32
	Pair [2]float64
}

// Workers of two builds may serve one topology, so these values must not change.
func TestHashesAreFixed(t *testing.T) {
	t.Parallel()
	require.Equal(t, []uint64{0xac083b8913467075, 0x2a0a6c0285034331, 0xadea3488f93d1df6}, []uint64{hash(t, "oak"), hash(t, int64(-1)), hash(t, compoundKey{Flag: true, Name: "oak"})})
}

func TestEqualKeysHashAlike(t *testing.T) {
	t.Parallel()
	negativeZero := math.Copysign(0, -1)
	require.Equal(t,
		hash(t, compoundKey{Name: "oak", Pair: [2]float64{0, 1}}),
		hash(t, compoundKey{Name: strings.ToLower("OAK"), Pair: [2]float64{negativeZero, 1}}))
	require.NotEqual(t, hash(t, [2]int{1, 2}), hash(t, [2]int{2, 1}))
}

func TestRegularKeysSpreadEvenly(t *testing.T) {
	t.Parallel()
	h, err := HashOf[int64]()
	require.NoError(t, err)
	for _, stride := range []int64{1, 2, 7, 1000, 1 << 20, 1 << 40} {
		var shares [7]int
		for i := range int64(70_000) {
			shares[bucket(h(i*stride), len(shares))]++
		}
		for _, share := range shares {
			require.InEpsilon(t, 10_000, share, 0.05, "stride %d", stride)
		}
	}
}
