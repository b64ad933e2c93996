package resp

// TextField writes one pair of a map.
func (w *Writer) TextField(name, value string) {
	w.BulkString(name)
	w.BulkString(value)
}

// IntField writes one pair of a map.
func (w *Writer) IntField(name string, value int64) {
	w.BulkString(name)
	w.Int(value)
}
