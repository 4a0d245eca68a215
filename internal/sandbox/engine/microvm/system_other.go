//go:build !linux

package microvm

import "os"

// runIfInit does nothing, because a virtual machine always runs Linux.
func runIfInit() {}

func widenPipe(*os.File) {}
