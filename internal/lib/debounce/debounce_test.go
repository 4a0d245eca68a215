package debounce

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

// callTimes triggers a loop at the given times, and returns the times at which it called work.
// The loop has a delay of one second and an interval of ten.
func callTimes(t *testing.T, work func(l *Loop, call int) bool, triggers ...time.Duration) (times []time.Duration) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		var running sync.WaitGroup
		start := time.Now()
		l := &Loop{Delay: time.Second, Interval: 10 * time.Second}
		l.Go = func(run func(context.Context)) { running.Go(func() { run(t.Context()) }) }
		l.Work = func(context.Context) bool {
			times = append(times, time.Since(start))
			return work(l, len(times))
		}
		for _, at := range triggers {
			time.Sleep(at - time.Since(start))
			l.Trigger()
		}
		running.Wait()
		assert.False(t, l.Active())
	})
	return times
}

func TestABurstOfTriggersCausesOneCall(t *testing.T) {
	times := callTimes(t, func(*Loop, int) bool { return false }, 0, time.Second/2, 5*time.Second)
	assert.Equal(t, []time.Duration{time.Second, 6 * time.Second}, times)
}

func TestATriggerDuringACallCausesAnother(t *testing.T) {
	slow := func(*Loop, int) bool {
		time.Sleep(3 * time.Second)
		return false
	}
	assert.Equal(t, []time.Duration{time.Second, 5 * time.Second}, callTimes(t, slow, 0, 2*time.Second))
}

func TestACallCanCountForTheTriggersThatCameWhileItWaited(t *testing.T) {
	waitsFirst := func(l *Loop, _ int) bool {
		time.Sleep(3 * time.Second)
		l.ClearPending()
		return false
	}
	assert.Equal(t, []time.Duration{time.Second}, callTimes(t, waitsFirst, 0, 2*time.Second))
}

func TestWorkIsRepeatedForAsLongAsItAsks(t *testing.T) {
	times := callTimes(t, func(_ *Loop, call int) bool { return call < 3 }, 0)
	assert.Equal(t, []time.Duration{time.Second, 11 * time.Second, 21 * time.Second}, times)
}

func TestACallThatIsDueWhenTheContextEndsStaysDue(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	l := &Loop{Go: func(run func(context.Context)) { run(ctx) }}
	l.Trigger()
	assert.True(t, l.Active())
}
