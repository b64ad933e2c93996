package replication

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/hexid"
	"github.com/sorrel-db/sorrel/internal/persist/aof"
)

var someID = strings.Repeat("ab", hexid.Length/2)

func FuzzSyncAnswer(f *testing.F) {
	for _, answer := range []string{"+FULLRESYNC " + someID + " 12", "+FULLRESYNC x -1", "+CONTINUE", "+CONTINUE " + someID, "-LOADING"} {
		f.Add(answer)
	}
	f.Fuzz(func(t *testing.T, answer string) {
		if at, isFull, ok := parseSyncAnswer(answer, place{someID, 5}); ok {
			require.True(t, hexid.IsValid(at.id))
			require.True(t, at.offset == 5 || isFull && at.offset >= 0)
		}
		_, isFull, ok := parseSyncAnswer(answer, place{})
		require.True(t, isFull || !ok, "a replica with no data cannot continue")
	})
}

// FuzzSnapshotBounds checks that nothing past a snapshot is read, however it arrives.
func FuzzSnapshotBounds(f *testing.F) {
	f.Add("$EOF:"+someID, "body"+someID+"stream")
	f.Add("$4", "bodystream")
	f.Add("$EOF:"+someID, "cut short")
	f.Fuzz(func(t *testing.T, header, sent string) {
		body, ok := OpenSnapshot(header, iotest.OneByteReader(strings.NewReader(sent)))
		if !ok {
			return
		}
		got, err := io.ReadAll(body)
		require.True(t, strings.HasPrefix(sent, string(got)))
		if mark, marked := strings.CutPrefix(header, "$EOF:"); marked && strings.Contains(sent, mark) {
			require.NoError(t, err)
			require.Len(t, got, strings.Index(sent, mark)+hexid.Length)
		} else if marked {
			require.ErrorIs(t, err, io.ErrUnexpectedEOF)
		}
	})
}

// FuzzStream checks that where a read ends makes no difference to the commands.
func FuzzStream(f *testing.F) {
	f.Add([]byte(ping+"*1\r\n$5\r\nMULTI\r\n"+getAck+ping+"*1\r\n$4\r\nEXEC\r\n"+ping), 40)
	f.Add([]byte(ping+"junk"), 3)
	f.Fuzz(func(t *testing.T, sent []byte, firstRead int) {
		offsets := func(reads ...int) (starts []int64) {
			var splitter aof.Splitter
			done := 0
			for _, end := range reads {
				for used := 1; used > 0; done += used {
					var batch []aof.Command
					batch, used, _ = splitter.Split(sent[done:end], int64(done))
					for _, c := range batch {
						starts = append(starts, c.Offset)
					}
				}
			}
			return starts
		}
		require.Equal(t, offsets(len(sent)), offsets(max(0, min(firstRead, len(sent))), len(sent)))
	})
}
