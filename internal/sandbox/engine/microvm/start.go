package microvm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/sandbox/engine"
)

const (
	// kvmTimeout is how long a boot on KVM may take when there is a fallback. Inside another virtual machine, KVM can
	// exist and yet run nothing.
	kvmTimeout = 10 * time.Second
	// kvmRetryAfter is how long KVM is skipped after such a boot has timed out. That
	// time is measured by the age of kvmFailedFile in the cache.
	kvmRetryAfter = time.Hour
	kvmFailedFile = "kvm-failed"
)

var errBootTimeout = errors.New("it did not become ready")

// boot describes what a hypervisor is to run.
type boot struct {
	machine
	image  image
	drives []drive
}

type drive struct {
	name, path string
	readOnly   bool
}

func (e Engine) Start(ctx context.Context, b engine.Sandbox, progress func(line string)) error {
	m := machine{b}
	if err := os.MkdirAll(m.Folder, 0o700); err != nil {
		return err
	}
	unlock, err := m.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if m.checkUp() == nil {
		return nil
	}
	// A hypervisor that is running now was left by a start that was killed halfway.
	if err := m.stop(ctx); err != nil {
		return err
	}
	hypervisors, err := e.hypervisors(m.Offline)
	if err != nil {
		return err
	}
	boot, err := e.prepare(ctx, m)
	if err != nil {
		return err
	}
	return boot.runOnFirstThatWorks(ctx, hypervisors, progress)
}

func (e Engine) prepare(ctx context.Context, m machine) (boot, error) {
	b := boot{machine: m, image: image(m.Image)}
	if err := b.image.check(); err != nil {
		return b, err
	}
	b.drives = []drive{{"image", b.image.root(), true}, {"disk", m.file(diskFile), false}}
	// Without a guest disk, the initrd runs the image's andon.
	if m.Guest != "" {
		guest, err := guestDisk(ctx, m.Guest, m.cache())
		if err != nil {
			return b, err
		}
		b.drives = append(b.drives, drive{"guest", guest, true})
	}
	return b, makeDisk(ctx, m.file(diskFile), e.config.DiskGiB)
}

// runOnFirstThatWorks tries the hypervisors in order. All but the last need KVM.
func (b boot) runOnFirstThatWorks(ctx context.Context, hypervisors []hypervisor, progress func(string)) error {
	limit := time.Duration(b.StartLimitSeconds) * time.Second
	others := hypervisors[:len(hypervisors)-1]
	last := hypervisors[len(hypervisors)-1]
	failed := filepath.Join(b.cache(), kvmFailedFile)
	if info, err := os.Stat(failed); checkKVM() != nil || err == nil && time.Since(info.ModTime()) < kvmRetryAfter {
		others = nil
	}
	kvmHung := false
	why := ""
	report := func(line string) { progress(line + why) }
	for _, h := range others {
		err := b.runOn(ctx, h, min(limit, kvmTimeout), report)
		if err == nil || ctx.Err() != nil {
			return err
		}
		kvmHung = errors.Is(err, errBootTimeout)
		cause, _, _ := strings.Cut(err.Error(), "\n")
		why = ", since " + cause
	}
	emulator, isQEMU := last.(qemu)
	if !isQEMU || last.needsKVM() {
		return b.runOn(ctx, last, limit, report)
	}
	err := b.emulate(ctx, emulator, limit, report)
	// Only a successful emulated boot shows that KVM was at fault, and not the image.
	if err == nil && kvmHung {
		// A failure is ignored: without the file, the next boot only waits for KVM again.
		if err := os.MkdirAll(b.cache(), 0o700); err == nil {
			_ = os.WriteFile(failed, []byte(time.Now().String()), 0o600)
		}
	}
	return err
}

// runOn boots the machine on one hypervisor. If that fails, it leaves no hypervisor running.
func (b boot) runOn(ctx context.Context, h hypervisor, limit time.Duration, progress func(string)) error {
	progress(fmt.Sprintf("Booting with %s", h))
	console, err := b.spawn(h.command(b))
	if err != nil {
		return api.Failure(codeMicroVM, "can't start %s: %w", h, err).WithHint("run `andon doctor` on the worker's machine to check its settings")
	}
	defer console.Close()
	booting, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("%w in %s", errBootTimeout, limit))
	defer cancel()
	context.AfterFunc(booting, func() { _ = console.output.SetReadDeadline(time.Now()) })

	err = h.launch(booting, b, console)
	if err == nil {
		err = console.await(readyText)
	}
	if err == nil {
		err = os.WriteFile(b.file(readyFile), nil, 0o600)
	}
	if err == nil {
		return nil
	}
	if booting.Err() != nil {
		err = context.Cause(booting)
	} else if errors.Is(err, io.EOF) {
		err = errors.New("it stopped")
	}
	// Read the log before stopping the hypervisor, or it would end with a line about that signal.
	if words := lastLines(slices.Concat(b.read(logFile), []byte("\n"), console.tail)); words != "" {
		err = fmt.Errorf("%w: %s", err, words)
	}
	hint := "check the image and memory_mib under [runtimes.microvm]"
	if errors.Is(err, errBootTimeout) {
		hint += ", or raise start_limit_seconds"
	}
	return errors.Join(api.Failure(codeMicroVM, "the virtual machine did not boot with %s: %w", h, err).WithHint("%s", hint), b.stop(context.WithoutCancel(ctx)))
}
