package forecast

// memo remembers a result for as long as it is asked for between two sweeps.
type memo[K comparable, V any] struct{ asked, older map[K]V }

func (m *memo[K, V]) get(key K, compute func() (value V, keep bool)) V {
	value, known := m.asked[key]
	if !known {
		value, known = m.older[key]
	}
	if !known {
		value, known = compute()
	}
	if m.asked == nil {
		m.asked = map[K]V{}
	}
	if known {
		m.asked[key] = value
	}
	return value
}

func (m *memo[K, V]) sweep() { m.asked, m.older = nil, m.asked }
