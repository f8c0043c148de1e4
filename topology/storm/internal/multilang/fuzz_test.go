package multilang

import (
	"bytes"
	"encoding/json"
	"io"
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzATupleIsRefusedOrSurvivesPassingOn(f *testing.F) {
	type mixed struct {
		reading
		Tags map[string][]byte
	}
	const head = `{"id":"-7","comp":"a","stream":"default","task":1,"tuple":`
	f.Add([]byte(head + `[9007199254740993,3,"a NaN \" end","2026-01-02T03:04:05.06+01:00",{"k":"AQI="}]}` + "\nend\n"))
	f.Add([]byte(head + `[1,NaN,null,"2026-01-02T03:04:05Z",null]}` + "\nend\n" + head + `[1,-1e21,"","2026-01-02T03:04:05Z",{}]}`))
	f.Add([]byte("end\n" + head + "[]}\nnot JSON\n"))
	s, err := inputShape(reflect.TypeFor[*mixed](), []string{"id", "value", "note", "at", "tags"})
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, wire []byte) {
		for c := newConn(bytes.NewReader(wire), io.Discard); ; {
			var in input
			if _, err := c.receive(&in); err != nil {
				return
			}
			var first, second *mixed
			if s.decode(in.Values, &first) != nil {
				continue
			}
			tuple, err := s.encode(&first)
			if err != nil {
				require.ErrorContains(t, err, `field "at"`, "package time reads some zones that it won't write")
				continue
			}
			var sent bytes.Buffer
			newConn(nil, &sent).write(emit(tuple, "", nil), true)
			require.Equal(t, 2, bytes.Count(sent.Bytes(), []byte("\n")), "a message is one line, and then end")
			var passed struct{ Tuple []json.RawMessage }
			_, err = newConn(&sent, io.Discard).receive(&passed)
			require.NoError(t, err)
			require.NoError(t, s.decode(passed.Tuple, &second))
			require.True(t, first.At.Equal(second.At))
			second.At = first.At
			require.Equal(t, first, second)
		}
	})
}
