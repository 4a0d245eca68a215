package microvm

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// suitEmulation does what only an emulated machine needs.
func suitEmulation(p plan) error {
	if !p.Emulated {
		return nil
	}
	// A switch of process is dear here, and a program that prints would be switched out at each line.
	if mount("debugfs", "/debug", "debugfs", 0, "") == nil {
		_ = write("/debug/sched/features", "NO_WAKEUP_PREEMPTION") // A kernel without it is only slower.
	}
	return awaitWake()
}

// awaitWake waits where a snapshot may be taken, and then makes this machine unlike the others that go on from it.
func awaitWake() error {
	const promptMilliseconds = 20
	// The host can't tell when a resumed machine is ready for input, so we keep saying so.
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
