package flows

// memory is a map of at most maxRemembered recent entries. A stream ages it, and so keeps only those that are still in use.
type memory[K comparable, V any] struct{ recent, older map[K]V }

func newMemory[K comparable, V any]() memory[K, V] { return memory[K, V]{recent: map[K]V{}} }

func (m *memory[K, V]) get(key K) (V, bool) {
	value, ok := m.recent[key]
	if !ok {
		value, ok = m.older[key]
		if ok {
			m.set(key, value)
		}
	}
	return value, ok
}

// set does nothing for a new key that finds no room.
func (m *memory[K, V]) set(key K, value V) {
	if _, known := m.recent[key]; known || len(m.recent) < maxRemembered {
		m.recent[key] = value
	}
}

// age forgets what was not used since the last time.
func (m *memory[K, V]) age() { m.recent, m.older = map[K]V{}, m.recent }
