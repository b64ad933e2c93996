package config

// SetAlone is Set for a remote client, of a server that has no event loop and nothing to apply.
func (s *Store) SetAlone(args [][]byte) error {
	_, err := s.Set(Change{Leave: func() {}, Apply: func(_, _ *Config, _ []string) (string, error) { return "", nil }}, args)
	return err
}

// Occupy makes changes wait, as a rewrite does.
func (s *Store) Occupy() (release func()) {
	s.writing.Lock()
	return s.writing.Unlock
}
