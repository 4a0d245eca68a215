package engine

// GuestFile is where a container engine puts the guest program.
const GuestFile = Root + "/engine/andon"

// Program returns the name that a command in the container uses to run the guest program.
func (sb Sandbox) Program() string {
	if sb.Guest == "" {
		return "andon"
	}
	return GuestFile
}
