package kubernetes

import (
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/andon/andon/internal/worker/runtime/box"
)

// The pod starts as a shell that waits for the guest, which then comes through an exec.
// So it reaches any node and any image, with no registry of ours.
const (
	awaitGuest = `until [ -x "$1" ]; do sleep 0.05 2>/dev/null || sleep 1; done; exec "$@"`

	// Its input also ends if the connection breaks, so it counts the bytes.
	receiveGuest = `[ -x "$1" ] && exit
		mkdir -p "${1%/*}" && cat >"$1.$$" && [ $(wc -c <"$1.$$") -eq "$2" ] && chmod 555 "$1.$$" && mv -f "$1.$$" "$1" && exit
		rm -f "$1.$$"
		exit 1`
)

func mainCommand(b box.Box) []string {
	if b.Guest == "" {
		return []string{b.Program(), box.GuestArgument}
	}
	return shell(awaitGuest, b.Program(), box.GuestArgument)
}

func shell(script string, args ...string) []string {
	return append([]string{"sh", "-c", script, "sh"}, args...)
}

func (c cluster) deliver(ctx context.Context, b box.Box, patience *box.Patience) error {
	if b.Guest == "" {
		return nil
	}
	patience.Renew()
	if err := c.upload(ctx, b, patience); err != nil {
		return fmt.Errorf("can't put andon in the pod: %w", err)
	}
	return nil
}

func (c cluster) upload(ctx context.Context, b box.Box, patience *box.Patience) error {
	file, err := os.Open(b.Guest)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	var sent counter
	done := make(chan error, 1)
	go func() {
		done <- c.run(ctx, b, io.TeeReader(file, &sent), receiveGuest, box.GuestFile, strconv.FormatInt(info.Size(), 10))
	}()
	for before := uint64(0); ; {
		select {
		case err := <-done:
			return err
		case <-time.After(quietFor):
		}
		if now := sent.Load(); now > before {
			before = now
			patience.Renew()
			patience.Tell(fmt.Sprintf("Copying andon into the pod: %s of %s", humanize.Bytes(now), humanize.Bytes(uint64(info.Size()))))
		}
	}
}

type counter struct{ atomic.Uint64 }

func (c *counter) Write(p []byte) (int, error) {
	c.Add(uint64(len(p)))
	return len(p), nil
}
