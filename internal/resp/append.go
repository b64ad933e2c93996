package resp

// BulkOverhead is the most that encoding adds to a string.
const BulkOverhead = maxHeader + 2

// AppendArray is [Writer.Array] for a slice.
func AppendArray(b []byte, n int) []byte { return appendHeader(b, '*', int64(n)) }

// AppendInt is [Writer.Int] for a slice.
func AppendInt(b []byte, n int64) []byte { return appendHeader(b, ':', n) }

// AppendBulk is [Writer.Bulk] for a slice.
func AppendBulk[Text string | []byte](b []byte, text Text) []byte {
	return append(append(appendHeader(b, '$', int64(len(text))), text...), '\r', '\n')
}

func appendHeader(b []byte, kind byte, n int64) []byte {
	var header [maxHeader]byte
	return append(b, header[:putHeader(header[:], kind, n)]...)
}
