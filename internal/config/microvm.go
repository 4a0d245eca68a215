package config

// MicroVM sets up the microvm runtime.
type MicroVM struct {
	Sandbox
}

func (m *MicroVM) normalize() error { return nil }
