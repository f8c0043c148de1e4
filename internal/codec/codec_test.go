package codec_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"math/big"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/upspout/upspout/internal/codec"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type plain struct {
	Bool    bool
	Int     int
	Int8    int8
	Int16   int16
	Int32   int32
	Uint16  uint16
	Uint32  uint32
	Uint64  uint64
	Float32 float32
	Float64 float64
	Text    string
	Bytes   []byte
	Digest  [4]byte
	Pairs   [2]struct{ A, B string }
	Lists   [][]int64
	Set     map[string]struct{}
	Index   map[int32][]string
	Maybe   **string
}

type tree struct {
	Name     string
	Children []tree
	Next     *tree
}

type rich struct {
	plain
	When    time.Time
	Big     *big.Int
	Address netip.Addr
	Link    *url.URL
	Complex complex128
	Tree    tree
	None    [0]int
}

func mustCodec[T any](tb testing.TB) *codec.Codec[T] {
	tb.Helper()
	c, err := codec.For[T]()
	require.NoError(tb, err)
	return c
}

func roundTrip[T any](t *testing.T, value T) (back T) {
	t.Helper()
	c := mustCodec[T](t)
	data, err := c.Append(nil, &value)
	require.NoError(t, err)
	rest, err := c.Decode(append(data, "rest"...), &back)
	require.NoError(t, err)
	require.Equal(t, "rest", string(rest))
	return back
}

func sample() rich {
	return rich{
		plain:   plain{Int: 9007199254740993, Bytes: []byte{0, 0xff}, Text: "\xff\x00", Lists: [][]int64{nil, {}, {math.MinInt64}}},
		When:    time.Date(2024, 2, 29, 1, 2, 3, 123456789, time.UTC),
		Big:     new(big.Int).Lsh(big.NewInt(-3), 200),
		Address: netip.MustParseAddr("2001:db8::1"),
		Link:    &url.URL{Scheme: "https", User: url.User("a"), Host: "example.com"},
		Complex: complex(1, -2),
		Tree:    tree{Name: "root", Children: []tree{{Next: &tree{Children: []tree{}}}}},
	}
}

func TestValuesComeBackTheSame(t *testing.T) {
	t.Parallel()
	assert.Equal(t, sample(), roundTrip(t, sample()))
	assert.Equal(t, rich{}, roundTrip(t, rich{}))
	assert.Equal(t, []byte{}, roundTrip(t, []byte{}))
	assert.Equal(t, map[int]int{}, roundTrip(t, map[int]int{}))
	assert.Len(t, roundTrip(t, make([]struct{}, 3)), 3)
	const nan = 0x7ff8000000000123
	assert.Equal(t, uint64(nan), math.Float64bits(roundTrip(t, math.Float64frombits(nan))))
}

func TestBatchesOverwriteWhatTheyAreDecodedInto(t *testing.T) {
	t.Parallel()
	c := mustCodec[plain](t)
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Make[plain](), 3, 3).Draw(t, "values")
		into := rapid.SliceOfN(rapid.Make[plain](), 3, 3).Draw(t, "recycled")
		data, n, err := c.AppendAll(nil, values, math.MaxInt)
		require.NoError(t, err)
		require.Equal(t, 3, n)
		rest, err := c.DecodeAll(data, into)
		require.NoError(t, err)
		require.Empty(t, rest)
		clear(data)
		require.Equal(t, values, into)
	})
}

func TestAppendAllStopsAtTheLimit(t *testing.T) {
	t.Parallel()
	data, n, err := mustCodec[string](t).AppendAll(nil, []string{"aaaa", "bbbb", "cccc"}, 6)
	require.NoError(t, err)
	assert.Equal(t, 2, n)
	assert.Len(t, data, 10)
}

func TestTimesKeepTheirZone(t *testing.T) {
	t.Parallel()
	paris, err := time.LoadLocation("Europe/Paris")
	require.NoError(t, err)
	for _, zone := range []*time.Location{time.UTC, time.Local, paris, time.FixedZone("", 5*3600+1799), time.FixedZone("CET", 3600)} {
		when := time.Date(2024, 1, 1, 0, 0, 0, 1, zone)
		back := roundTrip(t, when)
		assert.Equal(t, zone.String(), back.Location().String())
		assert.Equal(t, when.String(), back.String())
		assert.Equal(t, when.AddDate(0, 6, 0).String(), back.AddDate(0, 6, 0).String())
	}
}

func TestAnEmbeddedMarshalerHidesNoField(t *testing.T) {
	t.Parallel()
	type stamped struct {
		time.Time
		Note string
	}
	assert.Equal(t, "kept", roundTrip(t, stamped{Note: "kept"}).Note)
	assert.ErrorContains(t, refusal[struct {
		time.Time
		note string
	}](), "field note is unexported")
}

func refusal[T any]() error {
	_, err := codec.For[T]()
	return err
}

func TestRefusalsNameTheField(t *testing.T) {
	t.Parallel()
	type line struct{ Done chan int }
	type order struct{ Lines []*line }
	assert.EqualError(t, refusal[order](), "codec_test.order can't be encoded: field Lines[].Done is a channel: a tuple can hold only data")
	assert.ErrorContains(t, refusal[struct{ F func() }](), "field F is a function")
	assert.ErrorContains(t, refusal[struct{ M map[string]any }](), "field M[] is an interface")
	assert.ErrorContains(t, refusal[struct{ In struct{ id int } }](), "field In.id is unexported")
	assert.ErrorContains(t, refusal[error](), "it is an interface")
}

type moody struct{ panics bool }

func (m moody) MarshalText() ([]byte, error) {
	if m.panics {
		panic("no")
	}
	return nil, errors.New("not today")
}

func (*moody) UnmarshalText([]byte) error { return nil }

func TestAMarshalersFailureNamesItsValue(t *testing.T) {
	t.Parallel()
	c := mustCodec[*moody](t)
	data, n, err := c.AppendAll(nil, []*moody{nil, {}}, math.MaxInt)
	require.ErrorContains(t, err, "moody: not today")
	assert.Equal(t, 1, n)
	assert.Equal(t, []byte{0}, data)
	_, err = c.Append(nil, new(&moody{panics: true}))
	require.ErrorContains(t, err, "panic: no")
}

type picky struct{ text string }

func (p picky) MarshalText() ([]byte, error) { return []byte(p.text), nil }

func (p *picky) UnmarshalText(text []byte) error {
	if p.text = string(text); p.text == "" {
		return errors.New("empty")
	}
	return nil
}

func TestAValueThatIsRefusedSparesItsNeighbours(t *testing.T) {
	t.Parallel()
	c, values, back := mustCodec[picky](t), []picky{{"a"}, {}, {"c"}}, make([]picky, 3)
	data, _, err := c.AppendAll(nil, values, math.MaxInt)
	require.NoError(t, err)
	_, err = c.DecodeAll(data, back)
	var refusals codec.Refusals
	require.ErrorAs(t, err, &refusals)
	require.Len(t, refusals, 1)
	assert.Equal(t, 1, refusals[0].Index)
	assert.Equal(t, values, back)
}

func TestEndlessValuesAreRefused(t *testing.T) {
	t.Parallel()
	c := mustCodec[tree](t)
	cycle := tree{Children: make([]tree, 2)}
	cycle.Children[0], cycle.Children[1] = cycle, cycle
	_, err := c.Append(nil, &cycle)
	require.ErrorContains(t, err, "cyclic")

	doubling := tree{Name: strings.Repeat("x", 1<<20)}
	for range 100 {
		doubling = tree{Children: []tree{doubling, doubling}}
	}
	_, err = c.Append(nil, &doubling)
	require.ErrorContains(t, err, "more than 64 MiB")
}

func TestCorruptDataIsRefused(t *testing.T) {
	t.Parallel()
	c := mustCodec[rich](t)
	data, err := c.Append(nil, new(sample()))
	require.NoError(t, err)
	for cut := range data {
		_, err := c.Decode(data[:cut], new(rich))
		require.Error(t, err)
	}
	type nest []nest
	_, err = mustCodec[nest](t).Decode(binary.AppendUvarint(nil, 1<<60), new(nest))
	require.ErrorContains(t, err, "corrupt")
	_, err = mustCodec[nest](t).Decode(bytes.Repeat([]byte{2}, 2*codec.MaxDepth), new(nest))
	require.ErrorContains(t, err, "nested more than")
	// Each level claims half of all the data, so the third is refused before it allocates.
	_, err = mustCodec[nest](t).Decode(bytes.Repeat(binary.AppendUvarint(nil, 30_000), 20_000), new(nest))
	require.ErrorContains(t, err, "corrupt")
}

func FuzzDecode(f *testing.F) {
	c := mustCodec[rich](f)
	for _, seed := range []rich{{}, sample(), {When: time.Unix(1, 2).In(time.FixedZone("X", 60))}} {
		data, err := c.Append(nil, &seed)
		require.NoError(f, err)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second rich
		if _, err := c.Decode(data, &first); err != nil {
			return
		}
		data, err := c.Append(nil, &first)
		require.NoError(t, err)
		if _, err = c.Decode(data, &second); err != nil {
			require.ErrorContains(t, err, "url.URL", "only a type's own methods may refuse what they made")
			return
		}
		require.Equal(t, first.Tree, second.Tree)
		require.Equal(t, first.Index, second.Index)
		require.True(t, first.When.Equal(second.When))
	})
}

func BenchmarkRoundTrip(b *testing.B) {
	type record struct {
		ID   int64
		Name string
	}
	c, values := mustCodec[record](b), make([]record, 1000)
	for i := range values {
		values[i] = record{int64(i) << 16, "nine byte"}
	}
	var data []byte
	for b.Loop() {
		data, _, _ = c.AppendAll(data[:0], values, math.MaxInt)
		_, _ = c.DecodeAll(data, values)
	}
}
