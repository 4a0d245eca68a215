//go:build !linux

package gitcmd

import (
	"errors"
	"os"
	"syscall"
)

// childAttributes starts git in a new Unix session. Only Linux can also stop it when this process ends.
func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// namelessFile returns a file that is deleted when it is closed.
func namelessFile() (*os.File, error) {
	file, err := os.CreateTemp("", "andon-git")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
