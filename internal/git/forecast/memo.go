package forecast

// memo is a cache. A value stays in it as long as get asks for that value at least once between two calls of sweep.
type memo[K comparable, V any] struct {
	recent map[K]V // requested since the last sweep
	older  map[K]V
}

// get returns the cached value, or else computes it. compute reports whether its value may be cached.
func (m *memo[K, V]) get(key K, compute func() (value V, keep bool)) V {
	value, known := m.recent[key]
	if !known {
		value, known = m.older[key]
	}
	if !known {
		value, known = compute()
	}
	if m.recent == nil {
		m.recent = map[K]V{}
	}
	if known {
		m.recent[key] = value
	}
	return value
}

// sweep drops the values that were not requested since the last sweep.
func (m *memo[K, V]) sweep() {
	m.older = m.recent
	m.recent = nil
}
