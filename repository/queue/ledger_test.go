package queue

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// windowAfter returns how many items a consumer would hold after two seconds in which each batch took perBatch, and
// each item perItem more.
func windowAfter(perBatch, perItem time.Duration) int {
	l, now, id := newLedger(), time.Now(), int64(0)
	for end := now.Add(2 * time.Second); now.Before(end); {
		room, _ := l.room(2, 4000, now)
		rows := make([]leasedRow, room)
		for i := range rows {
			id++
			rows[i].id = id
		}
		now = now.Add(perBatch)
		for _, r := range l.add(1, rows, now) {
			now = now.Add(perItem)
			l.forget(len(l.finish([]Receipt{{r.id, 1}})), now)
		}
	}
	room, _ := l.room(2, 4000, now)
	return room
}

func TestAConsumerTakesLittleOfSlowWorkAndMuchOfQuickWork(t *testing.T) {
	t.Parallel()
	require.Equal(t, 2, windowAfter(2*time.Millisecond, time.Second))
	require.Equal(t, 5, windowAfter(2*time.Millisecond, 50*time.Millisecond))
	require.Equal(t, 4000, windowAfter(20*time.Millisecond, time.Microsecond))
}
