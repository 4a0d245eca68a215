package cli

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
)

func TestASlowSessionHoldsUpNoOther(t *testing.T) {
	sessions := []api.Session{{ID: "a"}, {ID: "b"}, {ID: "c"}}
	var begun sync.WaitGroup
	begun.Add(len(sessions))

	result := startAll(sessions, func(s api.Session) (string, error) {
		begun.Done() // This panics if a session is acted on twice.
		begun.Wait()
		return s.ID, nil
	})

	for _, s := range sessions {
		id, err := result(s)
		assert.NoError(t, err)
		assert.Equal(t, s.ID, id)
	}
}
