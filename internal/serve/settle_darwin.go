package serve

import "runtime/debug"

// settle lets go of the start's garbage.
func settle() { debug.FreeOSMemory() }
