package aof

// A Splitter finds the commands in a stream that arrives in pieces, such as a primary's. The zero Splitter is ready for use.
type Splitter struct{ reader Reader }

// Split returns some whole transactions from the start of in, as [Reader.Next] does, and their
// length. That is 0 if there is none yet. The offset is that of in's first byte.
func (s *Splitter) Split(in []byte, offset int64) (batch []Command, used int, err error) {
	r := &s.reader
	r.window, r.whole = in, offset
	used, flaw := r.parse()
	if used == 0 && flaw != nil {
		return nil, 0, flaw
	}
	return r.batch, used, nil
}
