package kubernetes

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/andon/andon/internal/sandbox/engine"
)

// The pod starts as a shell that waits for the guest, which then comes through an exec.
// So it reaches any node and any image, with no registry of ours.
const (
	awaitGuest = `until [ -x "$1" ]; do sleep 0.05 2>/dev/null || sleep 1; done; exec "$@"`

	// It takes the image's andon if that is the same build, and otherwise prints a line to ask for
	// ours. Its input also ends if the connection breaks, so it counts the bytes.
	receiveGuest = `file=$1 size=$2 head=$3 sum=$4
		[ -x "$file" ] && exit
		mkdir -p "${file%/*}" || exit
		if own=$(command -v andon) && [ "$({ head -c "$head" "$own" | sha256sum; } 2>/dev/null)" = "$sum  -" ]; then
			ln -sf "$own" "$file"
			exit
		fi
		echo
		cat >"$file.$$" && [ $(wc -c <"$file.$$") -eq "$size" ] && chmod 555 "$file.$$" && mv -f "$file.$$" "$file" && exit
		rm -f "$file.$$"
		exit 1`

	// headBytes of a Go program hold its build id, which is a hash of all the rest.
	headBytes = 64 << 10
)

func mainCommand(b engine.Box) []string {
	if b.Guest == "" {
		return []string{b.Program(), engine.GuestArgument}
	}
	return shell(awaitGuest, b.Program(), engine.GuestArgument)
}

func shell(script string, args ...string) []string {
	return append([]string{"sh", "-c", script, "sh"}, args...)
}

func (c cluster) deliver(ctx context.Context, b engine.Box, patience *engine.Patience) error {
	if b.Guest == "" || c.Delivered {
		return nil
	}
	patience.Renew()
	if err := c.upload(ctx, b, patience); err != nil {
		return fmt.Errorf("can't put andon in the pod: %w", err)
	}
	return nil
}

func (c cluster) upload(ctx context.Context, b engine.Box, patience *engine.Patience) error {
	file, err := os.Open(b.Guest)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	head := sha256.New()
	if _, err := io.Copy(head, io.NewSectionReader(file, 0, headBytes)); err != nil {
		return err
	}
	command := shell(receiveGuest, engine.GuestFile, fmt.Sprint(info.Size()), fmt.Sprint(headBytes), hex.EncodeToString(head.Sum(nil)))

	asking, output := io.Pipe()
	defer asking.Close()
	var sent counter
	input := io.MultiReader(cue{asking}, io.TeeReader(file, &sent))
	done := make(chan error, 1)
	go func() { done <- c.exec(ctx, b, command, input, output) }()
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

// cue is an empty reader that ends once a byte has come from another.
type cue struct{ from io.Reader }

func (c cue) Read([]byte) (int, error) {
	_, err := io.ReadFull(c.from, make([]byte, 1))
	return 0, cmp.Or(err, io.EOF)
}

type counter struct{ atomic.Uint64 }

func (c *counter) Write(p []byte) (int, error) {
	c.Add(uint64(len(p)))
	return len(p), nil
}
