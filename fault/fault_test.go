package fault_test

import (
	"fmt"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/upspout/upspout/fault"
)

func TestClassSurvivesWrappingAndKeepsTheCause(t *testing.T) {
	t.Parallel()
	err := fmt.Errorf("saving: %w", fault.Transient(io.ErrClosedPipe))
	require.True(t, fault.IsTransient(err))
	require.False(t, fault.IsRejected(err))
	require.ErrorIs(t, err, io.ErrClosedPipe)
	require.EqualError(t, err, "saving: "+io.ErrClosedPipe.Error())
}

func TestOutermostClassCounts(t *testing.T) {
	t.Parallel()
	err := fault.Reject(fault.Transient(io.ErrClosedPipe))
	require.True(t, fault.IsRejected(err))
	require.False(t, fault.IsTransient(err))
}

func TestNilStaysNil(t *testing.T) {
	t.Parallel()
	require.NoError(t, fault.Reject(nil))
	require.NoError(t, fault.Transient(nil))
}
