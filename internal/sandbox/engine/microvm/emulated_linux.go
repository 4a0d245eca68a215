package microvm

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// prepareEmulation does the steps that only an emulated machine needs.
func prepareEmulation(p plan) error {
	if !p.Emulated {
		return nil
	}
	// A context switch is expensive under emulation, and a program that prints would be preempted at each line.
	if mount("debugfs", "/debug", "debugfs", 0, "") == nil {
		_ = write("/debug/sched/features", "NO_WAKEUP_PREEMPTION") // A kernel without this setting is only slower.
	}
	return awaitWake()
}

// awaitWake waits at the point where a snapshot may be taken. It then sets the clock and reseeds the random
// generator, so that machines which resume from one snapshot differ.
func awaitWake() error {
	const promptMilliseconds = 20
	// The host can't tell when a resumed machine is ready for input, so repeat the prompt.
	for ready := 0; ready <= 0; {
		fmt.Print(waitingText)
		ready, _ = unix.Poll([]unix.PollFd{{Fd: int32(unix.Stdin), Events: unix.POLLIN}}, promptMilliseconds)
	}
	var now int64
	var seed string
	if _, err := fmt.Scanf(wakeFormat, &now, &seed); err != nil {
		return err
	}
	random, err := os.OpenFile("/dev/urandom", os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer random.Close()
	_, err = random.WriteString(seed)
	return errors.Join(err, unix.IoctlSetInt(int(random.Fd()), unix.RNDRESEEDCRNG, 0), unix.ClockSettime(unix.CLOCK_REALTIME, new(unix.NsecToTimespec(now))))
}
