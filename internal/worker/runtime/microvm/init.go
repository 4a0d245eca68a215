package microvm

// RunIfInit turns this process into the first one of a virtual machine, if that is what it is. Then it does not return.
func RunIfInit() {}
