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

// The pod starts as a shell that waits for the guest program, which is then uploaded through an exec. This works
// with any node and any image, and needs no registry.
const (
	awaitGuest = `until [ -x "$1" ]; do sleep 0.05 2>/dev/null || sleep 1; done; exec "$@"`

	// receiveGuest uses the image's andon if that is the same build. Otherwise it prints a line to ask for the upload.
	// It checks the size, because a broken connection also ends its input.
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

	// headBytes is how much of the program is hashed. That part of a Go program holds its build id, which is a hash of
	// the rest.
	headBytes = 64 << 10
)

func mainCommand(sb engine.Sandbox) []string {
	if sb.Guest == "" {
		return []string{sb.Program(), engine.GuestArgument}
	}
	return shell(awaitGuest, sb.Program(), engine.GuestArgument)
}

func shell(script string, args ...string) []string {
	return append([]string{"sh", "-c", script, "sh"}, args...)
}

func (c cluster) installGuest(ctx context.Context, sb engine.Sandbox, progress *engine.Progress) error {
	if sb.Guest == "" || c.GuestUploaded {
		return nil
	}
	progress.ResetTimeout()
	if err := c.upload(ctx, sb, progress); err != nil {
		return fmt.Errorf("can't put andon in the pod: %w", err)
	}
	return nil
}

func (c cluster) upload(ctx context.Context, sb engine.Sandbox, progress *engine.Progress) error {
	file, err := os.Open(sb.Guest)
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
	input := io.MultiReader(waitForByte{asking}, io.TeeReader(file, &sent))
	done := make(chan error, 1)
	go func() { done <- c.exec(ctx, sb, command, input, output) }()
	var before uint64
	for {
		select {
		case err := <-done:
			return err
		case <-time.After(reportAfter):
		}
		if now := sent.Load(); now > before {
			before = now
			progress.ResetTimeout()
			progress.Report(fmt.Sprintf("Copying andon into the pod: %s of %s", humanize.Bytes(now), humanize.Bytes(uint64(info.Size()))))
		}
	}
}

// waitForByte is an empty reader that ends only after a byte has arrived from another reader.
type waitForByte struct{ from io.Reader }

func (c waitForByte) Read([]byte) (int, error) {
	_, err := io.ReadFull(c.from, make([]byte, 1))
	return 0, cmp.Or(err, io.EOF)
}

type counter struct{ atomic.Uint64 }

func (c *counter) Write(p []byte) (int, error) {
	c.Add(uint64(len(p)))
	return len(p), nil
}
