package microvm

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
)

// An emulated boot takes seconds, and is the same for every machine until it mounts its own disk. So the init
// process waits at that point, the first machine is saved as a snapshot, and later machines resume from it.

// emulate boots the machine on QEMU's emulator, from a snapshot if there is one.
func (b boot) emulate(ctx context.Context, q qemu, limit time.Duration, progress func(string)) error {
	snapshot := b.snapshot(q)
	if touch(snapshot) {
		if err := b.runOn(ctx, resuming{q, snapshot}, limit, progress); err == nil || ctx.Err() != nil {
			return err
		}
		_ = os.Remove(snapshot) // It may be from another QEMU. Another machine may already have removed it.
	}
	return b.runOn(ctx, saving{q, snapshot}, limit, progress)
}

// snapshot returns the snapshot's path, whose name is a hash of everything that a saved machine depends on.
func (b boot) snapshot(q qemu) string {
	name := sha256.New()
	fmt.Fprintln(name, q, q.hostLoopback, b.Offline, b.MemoryMiB, b.CPUs, b.Processes, clockArguments())
	for _, path := range []string{q.program, b.image.kernel(), b.image.initrd(), b.image.root()} {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintln(name, info.Size(), info.ModTime().UnixNano())
		}
	}
	for _, d := range b.drives {
		if file, err := os.Open(d.path); err == nil {
			if d.readOnly {
				_, _ = io.CopyN(name, file, superblockEnd) // The superblock has the file system's UUID.
			}
			size, _ := file.Seek(0, io.SeekEnd)
			fmt.Fprintln(name, size)
			file.Close()
		}
	}
	return filepath.Join(b.cache(), fmt.Sprintf("snapshot-%.8x", name.Sum(nil)))
}

// wake lets the init process continue, and sends it the time and a unique random seed.
func wake(c *console) error {
	_, err := fmt.Fprintf(c, wakeFormat, time.Now().UnixNano(), rand.Text()+rand.Text())
	return err
}

// resuming is QEMU, started from a snapshot.
type resuming struct {
	qemu
	snapshot string
}

func (r resuming) command(b boot) []string {
	return append(r.qemu.command(b), "-incoming", "unix:"+b.Socket+stateSocket)
}

func (r resuming) launch(ctx context.Context, b boot, c *console) error {
	state, err := os.Open(r.snapshot)
	if err != nil {
		return err
	}
	defer state.Close()
	conn, err := b.awaitSocket(ctx, stateSocket)
	if err != nil {
		return err
	}
	defer conn.Close()
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	defer stop()
	_, _ = io.Copy(conn, state) // QEMU exits if the snapshot is incomplete, and need not read its last bytes.
	conn.Close()
	if err := c.await(waitingText); err != nil {
		return err
	}
	return wake(c)
}

// saving is QEMU, booting normally and saving a snapshot on the way.
type saving resuming

func (s saving) command(b boot) []string {
	return append(s.qemu.command(b), "-qmp", "unix:"+option(b.Socket+apiSocket)+",server=on,wait=off")
}

func (s saving) launch(ctx context.Context, b boot, c *console) error {
	if err := c.await(waitingText); err != nil {
		return err
	}
	_ = s.save(ctx, b) // Without a snapshot, the next machine boots as this one did.
	return wake(c)
}

func (s saving) save(ctx context.Context, b boot) error {
	conn, err := net.Dial("unix", b.Socket+apiSocket)
	if err != nil {
		return err
	}
	defer conn.Close()
	listener, err := net.Listen("unix", b.Socket+stateSocket)
	if err != nil {
		return err
	}
	defer listener.Close()
	stopClosing := context.AfterFunc(ctx, func() {
		conn.Close()
		listener.Close()
	})
	defer stopClosing()
	if err := os.MkdirAll(b.cache(), 0o700); err != nil {
		return err
	}
	makeRoom(b.cache(), "*snapshot-*")
	file, err := renameio.TempFile(b.cache(), s.snapshot)
	if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // makeRoom removes any file that is left behind

	m := monitor{json.NewEncoder(conn), json.NewDecoder(conn)}
	for _, command := range []monitorCommand{
		{Execute: "qmp_capabilities"},
		{"migrate-set-parameters", map[string]any{"max-bandwidth": 1 << 40}},
		{"migrate", map[string]any{"uri": "unix:" + b.Socket + stateSocket}},
	} {
		if _, err := m.run(command); err != nil {
			return err
		}
	}
	state, err := listener.Accept()
	if err != nil {
		return err
	}
	stopClosingState := context.AfterFunc(ctx, func() { state.Close() })
	defer stopClosingState()
	_, err = io.Copy(file, state)
	if err := errors.Join(err, state.Close(), m.finishMigration(ctx)); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// monitor is a client for QMP, QEMU's control protocol.
type monitor struct {
	*json.Encoder
	*json.Decoder
}

type monitorCommand struct {
	Execute   string         `json:"execute"`
	Arguments map[string]any `json:"arguments,omitempty"`
}

// run sends a command, and returns the status in its answer, if there is one.
func (m monitor) run(command monitorCommand) (status string, err error) {
	err = m.Encode(command)
	for err == nil {
		var message struct { // A greeting or an event has neither field.
			Return *struct{ Status string }
			Error  *struct{ Desc string }
		}
		err = m.Decode(&message)
		switch {
		case message.Error != nil:
			return "", errors.New(message.Error.Desc)
		case message.Return != nil:
			return message.Return.Status, nil
		}
	}
	return "", err
}

// finishMigration waits until the snapshot is saved, and then resumes the machine, which QEMU stops after a
// migration.
func (m monitor) finishMigration(ctx context.Context) error {
	for {
		switch status, err := m.run(monitorCommand{Execute: "query-migrate"}); {
		case err != nil:
			return err
		case status == "failed":
			return errors.New("QEMU could not save the machine")
		case status == "completed":
			_, err := m.run(monitorCommand{Execute: "cont"})
			return err
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
}
