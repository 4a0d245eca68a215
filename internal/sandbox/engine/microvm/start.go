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

	"github.com/andon/andon/internal/sandbox/engine"
)

const (
	// kvmLimit is how long a boot on KVM may take if there is another way. Inside another virtual
	// machine, KVM can be there and yet run nothing.
	kvmLimit = 10 * time.Second
	// kvmRest is how long it is then left alone, by the age of a file in the cache.
	kvmRest       = time.Hour
	kvmFailedFile = "kvm-failed"
)

var errSlow = errors.New("it gave no sign")

// boot is what a hypervisor is to run.
type boot struct {
	machine
	image  image
	drives []drive
}

type drive struct {
	name, path string
	readOnly   bool
}

func (e Engine) Start(ctx context.Context, b engine.Box, progress func(line string)) error {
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
	// What runs now was left halfway by a starter that died.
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
	return boot.withFirstThatWorks(ctx, hypervisors, progress)
}

func (e Engine) prepare(ctx context.Context, m machine) (boot, error) {
	b := boot{machine: m, image: image(m.Image)}
	if err := b.image.check(); err != nil {
		return b, err
	}
	b.drives = []drive{{"image", b.image.root(), true}, {"disk", m.file(diskFile), false}}
	// Without a guest of ours, the initrd finds the image's.
	if m.Guest != "" {
		guest, err := guestDisk(ctx, m.Guest, m.cache())
		if err != nil {
			return b, err
		}
		b.drives = append(b.drives, drive{"guest", guest, true})
	}
	return b, makeDisk(ctx, m.file(diskFile), e.settings.DiskGiB)
}

func (b boot) withFirstThatWorks(ctx context.Context, hypervisors []hypervisor, progress func(string)) error {
	limit := time.Duration(b.StartLimitSeconds) * time.Second
	others, last := hypervisors[:len(hypervisors)-1], hypervisors[len(hypervisors)-1]
	failed := filepath.Join(b.cache(), kvmFailedFile)
	if info, err := os.Stat(failed); checkKVM() != nil || err == nil && time.Since(info.ModTime()) < kvmRest {
		others = nil
	}
	kvmHung, why := false, ""
	tell := func(line string) { progress(line + why) }
	for _, h := range others {
		err := b.with(ctx, h, min(limit, kvmLimit), tell)
		if err == nil || ctx.Err() != nil {
			return err
		}
		kvmHung = errors.Is(err, errSlow)
		cause, _, _ := strings.Cut(err.Error(), "\n")
		why = ", since " + cause
	}
	emulator, isQEMU := last.(qemu)
	if !isQEMU || last.needsKVM() {
		return b.with(ctx, last, limit, tell)
	}
	err := b.emulate(ctx, emulator, limit, tell)
	// Only now is it clear that the image was not at fault.
	if err == nil && kvmHung && os.MkdirAll(b.cache(), 0o700) == nil {
		_ = os.WriteFile(failed, []byte(time.Now().String()), 0o600) // Without it, the next boot only waits again.
	}
	return err
}

// with boots the machine on one hypervisor. If that fails, it leaves none running.
func (b boot) with(ctx context.Context, h hypervisor, limit time.Duration, progress func(string)) error {
	progress(fmt.Sprintf("Booting with %s", h))
	console, err := b.spawn(h.command(b))
	if err != nil {
		return fmt.Errorf("can't start %s: %w\nrun `andon doctor` on the worker's machine to check its settings", h, err)
	}
	defer console.Close()
	booting, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("%w in %s", errSlow, limit))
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
	// The log is read first, or it would end with our own signal.
	if words := lastLines(slices.Concat(b.read(logFile), []byte("\n"), console.tail)); words != "" {
		err = fmt.Errorf("%w: %s", err, words)
	}
	nextStep := "check the image and memory_mib under [runtimes.microvm]"
	if errors.Is(err, errSlow) {
		nextStep += ", or raise start_limit_seconds"
	}
	return errors.Join(fmt.Errorf("the virtual machine did not boot with %s: %w\n%s", h, err, nextStep), b.stop(context.WithoutCancel(ctx)))
}
