package worker

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
)

func TestAnInputNonceTypesOnceUntilItIsForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var nonces inputNonces
		var typed, firsts atomic.Int32
		answer := errors.New("the first answer")
		typeIn := func() error { typed.Add(1); return answer }

		var calls sync.WaitGroup
		for range 10 {
			calls.Go(func() {
				repeat, err := nonces.once("n", "s", api.Input{Keys: "1"}, typeIn)
				if assert.ErrorIs(t, err, answer); !repeat {
					firsts.Add(1)
				}
			})
		}
		calls.Wait()
		time.Sleep(inputNonceLife - time.Second)
		_, err := nonces.once("n", "s", api.Input{Keys: "2"}, typeIn)
		assert.ErrorIs(t, err, api.ErrNonceReused)
		assert.EqualValues(t, 1, typed.Load())
		assert.EqualValues(t, 1, firsts.Load())

		time.Sleep(2 * time.Second)
		repeat, _ := nonces.once("n", "s", api.Input{Keys: "2"}, typeIn)
		assert.False(t, repeat)
	})
}
