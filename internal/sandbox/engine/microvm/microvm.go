// Package microvm runs each sandbox as a virtual machine, with Firecracker or QEMU.
//
// A machine is a hypervisor process and a folder. Its console is the hypervisor's input and output, on two FIFOs
// in that folder. Most of this package runs in the worker and in bridges; start with Start in start.go. runIfInit
// in init_linux.go runs inside the machine, where it sets up the system and becomes the guest (see package guest).
package microvm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/sandbox/engine"
)

const codeMicroVM = "microvm_failed"

// Definition registers the engine as the runtime "microvm".
var Definition = engine.Definition{
	Name:       "microvm",
	StoredName: "MicroVM",
	NewConfig:  func() engine.Config { return new(Config) },
	RunIfAsked: runIfInit,
}

// Engine runs sandboxes as virtual machines.
type Engine struct{ config Config }

func (e Engine) Settings() config.SandboxSettings { return e.config.SandboxSettings }

func (e Engine) Check() error {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		return api.Failure(codeMicroVM, "virtual machines need Linux on x86-64").
			WithHint("use another runtime, or a worker on such a machine")
	}
	const offline = true // A session can ask to be offline, so a missing network does not rule the engine out.
	if _, err := e.hypervisors(offline); err != nil {
		return err
	}
	if e.config.Image == "" {
		return api.Failure(codeMicroVM, "no guest image is set").
			WithHint("make one with deploy/guest-image, and name it as image under [runtimes.microvm]")
	}
	_, err := findMke2fs()
	return err
}

func (e Engine) Probe(ctx context.Context) error {
	if err := e.Check(); err != nil {
		return err
	}
	hypervisors, err := e.hypervisors(e.config.Offline)
	if err != nil {
		return err
	}
	last := hypervisors[len(hypervisors)-1]
	if last.needsKVM() {
		if err := checkKVM(); err != nil {
			return err
		}
	}
	if err := last.checkProgram(ctx); err != nil {
		return err
	}
	return image(e.config.Image).check()
}

func (e Engine) Console(_ context.Context, sb engine.Sandbox) (engine.Console, error) {
	m := machine{sb}
	if err := m.checkUp(); err != nil {
		return nil, err
	}
	return m.openConsole()
}

func (e Engine) Dial(ctx context.Context, sb engine.Sandbox) (io.ReadWriteCloser, error) {
	m := machine{sb}
	if err := m.checkUp(); err != nil {
		return nil, err
	}
	// The config may have changed since the boot, so the sockets decide which hypervisor this is.
	if exists(m.Socket + vsockSocket) {
		return dial(ctx, m.Socket+vsockSocket, connectVsock)
	}
	return dial(ctx, m.Socket+portSocket, connectPort)
}

func (Engine) Signal(context.Context, engine.Sandbox, string) error { return errors.ErrUnsupported }

func (Engine) StopReason(_ context.Context, sb engine.Sandbox) (string, error) {
	err := machine{sb}.checkUp()
	if err == nil || errors.Is(err, engine.ErrGone) {
		return "", err
	}
	return err.Error(), nil
}

func (Engine) Remove(ctx context.Context, sb engine.Sandbox) error {
	m := machine{sb}
	// Stop before locking, to interrupt a boot, which holds the lock.
	if err := m.stop(ctx); err != nil || !exists(m.Folder) {
		return err
	}
	unlock, err := m.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if err := m.stop(ctx); err != nil {
		return err
	}
	if err := os.RemoveAll(m.file("")); err != nil {
		return fmt.Errorf("can't remove the virtual machine's files: %w", err)
	}
	return nil
}
