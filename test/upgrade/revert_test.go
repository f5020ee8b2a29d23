package upgrade

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/bulkhead-dev/bulkhead/api"
	"github.com/bulkhead-dev/bulkhead/test/harness"
)

func TestEveryRevisionOfTheFirstReleaseRevertsAndComesBack(t *testing.T) {
	in, webhook := newInstall(t, "")
	restore(in, "testdata/bb2f786", webhook)
	b := in.Serve("--admission-url", webhook)
	newest := b.Sweep().Revision
	export := b.Get("/config").Want(200).Body
	revert := func(revision int64) int64 {
		return harness.As[api.Reverted](b.Do("POST", fmt.Sprintf("/revisions/%d/revert", revision), "").Want(200)).Revision
	}
	var reverts []int64
	for revision := newest; revision > 1; revision-- {
		reverts = append([]int64{revert(revision)}, reverts...)
	}
	require.Empty(t, harness.As[api.TeamList](b.Get("/teams")).Items)
	for _, revision := range reverts {
		revert(revision)
	}
	require.Equal(t, export, b.Get("/config").Body)
}
