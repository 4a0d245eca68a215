//go:build !linux

package microvm

import "os"

// runIfInit does nothing: a virtual machine runs Linux.
func runIfInit() {}

func widenPipe(*os.File) {}
