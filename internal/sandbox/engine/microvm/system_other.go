//go:build !linux

package microvm

import "os"

// RunIfInit does nothing: a virtual machine runs Linux.
func RunIfInit() {}

func widenPipe(*os.File) {}
