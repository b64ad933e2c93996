package server

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWatchedKeysAreBounded(t *testing.T) {
	const refusal = "(error) ERR this client's watched keys would take more memory than client-query-buffer-limit"
	c := start(t, Options{}, "client-query-buffer-limit 1mb").dial()
	watch := func(prefix string, n int) []string { return append([]string{"WATCH"}, numbered(prefix, n)...) }
	exec := func() string {
		c.do("MULTI")
		return c.do("EXEC").String()
	}
	c.expect(refusal, watch("a", 6000)...)
	require.Equal(t, "(nil array)", exec())
	c.expect("OK", watch("a", 3000)...)
	c.expect(refusal, watch("b", 3000)...)
	require.Equal(t, "(nil array)", exec())
	c.expect("OK", watch("b", 3000)...)
	require.Equal(t, "[]", exec())
}

func TestSubscriptionsAreBounded(t *testing.T) {
	const many = 1500
	c := start(t, Options{}, "client-query-buffer-limit 1mb").dial()
	confirm := func(request ...string) {
		c.send(request...)
		for range many {
			require.Len(t, c.receive().Elems, 3)
		}
	}
	patterns := append([]string{"PSUBSCRIBE"}, numbered("p", many)...)
	confirm(append([]string{"SUBSCRIBE"}, numbered("c", many)...)...)
	c.expect("(error) ERR this client's subscriptions would take more memory than client-query-buffer-limit", patterns...)
	confirm("UNSUBSCRIBE")
	confirm(patterns...)
}

func TestExecsReplyIsWholeWhateverClientReplySays(t *testing.T) {
	c := start(t, Options{}).dial()
	for _, mode := range []string{"OFF", "SKIP"} {
		c.do("MULTI")
		c.do("CLIENT", "REPLY", mode)
		c.do("PING")
		c.expect(`[(error) "ERR CLIENT REPLY OFF and SKIP are not allowed inside a transaction", PONG]`, "EXEC")
	}
}
