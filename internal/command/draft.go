package command

// maxDraft is the most room for text that a call keeps for the next.
const maxDraft = 32 << 10

// Draft returns empty room in which to compose a text for [Call.Verbatim]. Monitoring asks for such texts without end,
// and collecting new room would cost more than filling it.
func (c *Call) Draft() []byte { return c.draft[:0] }

// Verbatim replies with a text, which it takes over.
func (c *Call) Verbatim(text []byte) {
	if c.Out.Verbatim(text); cap(text) <= maxDraft {
		c.draft = text
	}
}
