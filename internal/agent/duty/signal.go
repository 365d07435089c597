package duty

// Signal lets one duty tell others of something. Subscribe only before anything runs.
type Signal[T any] struct{ subscribers []func(T) }

// Subscribe takes a callback that must not block.
func (s *Signal[T]) Subscribe(callback func(T)) { s.subscribers = append(s.subscribers, callback) }

// Send calls every subscriber.
func (s *Signal[T]) Send(value T) {
	for _, callback := range s.subscribers {
		callback(value)
	}
}
