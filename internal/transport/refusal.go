package transport

import "github.com/sorrel-db/sorrel/internal/mem"

// Refusal returns a session that only sends some text. Wrapped, it tells a client why it is not served.
func Refusal(text string) Session { return &refusal{unsent: []byte(text)} }

type refusal struct {
	unsent  []byte
	ignored [512]byte
}

func (r *refusal) ReadSpace() []byte         { return r.ignored[:] }
func (r *refusal) Received(int)              {}
func (r *refusal) Prefetch(*mem.Volley) bool { return false }
func (r *refusal) Run() int                  { return len(r.unsent) }
func (r *refusal) Sent(n int)                { r.unsent = r.unsent[n:] }
func (r *refusal) Close()                    {}

func (r *refusal) Output(parts [][]byte, limit int) [][]byte {
	if len(r.unsent) == 0 {
		return parts
	}
	return append(parts, r.unsent[:min(len(r.unsent), limit)])
}

func (r *refusal) EndTurn() State {
	if len(r.unsent) == 0 {
		return Finished
	}
	return Sending
}
