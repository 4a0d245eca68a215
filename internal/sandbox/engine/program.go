package engine

// GuestFile is where an engine of containers puts the guest that it delivers.
const GuestFile = Root + "/engine/andon"

// Program is how a command in a container names the guest.
func (b Box) Program() string {
	if b.Guest == "" {
		return "andon"
	}
	return GuestFile
}
