package serve

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/andon/andon/internal/worker/feature"
	"github.com/andon/andon/internal/worker/feature/featuretest"
)

func TestEveryTaskAndLiveCallHasExactlyOneHandler(t *testing.T) {
	deps, _ := featuretest.NewDeps(t)
	set, err := feature.NewSet(workerFeatures(deps))
	require.NoError(t, err)
	assert.NoError(t, set.Check())
}
