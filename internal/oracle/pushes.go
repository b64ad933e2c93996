package oracle

import "fmt"

// pushes shows all that a connection has been sent and has not read. A PING, which any subscriber may send, finds the end.
func (s *script) pushes(name string, opts options) ([]string, error) {
	conn, err := s.conn(name)
	if err != nil {
		return nil, err
	}
	conn.Queue("PING", marker)
	if err := conn.Flush(); err != nil {
		return nil, err
	}
	var shown []string
	for {
		reply, err := conn.Receive()
		if err != nil {
			return nil, fmt.Errorf("after %q: %w", shown, err)
		}
		if reply.Text == marker || len(reply.Elems) == 2 && reply.Elems[1].Text == marker {
			return shown, nil
		}
		shown = append(shown, name+": "+opts.condense(reply).String())
	}
}
