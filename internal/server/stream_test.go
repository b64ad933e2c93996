package server

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestAnEntryReachesEveryReaderAndOneConsumer(t *testing.T) {
	withServer(t, func(f *fixture, c testConn) {
		c.runs("XGROUP CREATE s g $ MKSTREAM => OK")
		reader, ahead := f.block("XREAD BLOCK 0 STREAMS missing s $ $"), f.block("XREAD BLOCK 0 STREAMS s 1")
		first, second := f.block("XREADGROUP GROUP g a BLOCK 0 STREAMS s >"), f.block("XREADGROUP GROUP g b BLOCK 0 STREAMS s >")
		c.runs("SET missing text => OK", `XADD s 1 f v => "1-0"`, `XPENDING s g => [1, "1-0", "1-0", [["a", "1"]]]`)
		reader.gets(`[["s", [["1-0", ["f", "v"]]]]]`)
		first.gets(`[["s", [["1-0", ["f", "v"]]]]]`)
		c.runs(`XADD s 2 f w => "2-0"`)
		ahead.gets(`[["s", [["2-0", ["f", "w"]]]]]`)
		second.gets(`[["s", [["2-0", ["f", "w"]]]]]`)
	})
}

func TestConsumerHearsThatItsGroupHasGone(t *testing.T) {
	const noGroup = "(error) NOGROUP No such key 's' or consumer group 'g' in XREADGROUP with GROUP option"
	withServer(t, func(f *fixture, c testConn) {
		for cause, want := range map[string]string{
			"XGROUP DESTROY s g => 1": noGroup, "DEL s => 1": noGroup, "FLUSHALL => OK": noGroup,
			"PEXPIRE s 1 => 1": noGroup, "SET s text => OK": wrongType,
		} {
			c.runs("FLUSHALL => OK", "XGROUP CREATE s g $ MKSTREAM => OK")
			w := f.block("XREADGROUP GROUP g a BLOCK 0 STREAMS s >")
			c.runs(cause)
			f.clock.Advance(time.Second)
			c.do("EXISTS", "s")
			w.gets(want)
		}
	})
}

func TestClaimWaitsUntilAnEntryIsIdle(t *testing.T) {
	withServer(t, func(f *fixture, c testConn) {
		const claim = "XREADGROUP GROUP g b BLOCK 0 CLAIM 100 STREAMS s >"
		c.runs("XGROUP CREATE s g $ MKSTREAM => OK")
		first, second, third := f.block(claim), f.block(claim), f.block(claim)
		c.runs(`XADD s 1 f v => "1-0"`)
		first.gets(`[["s", [["1-0", ["f", "v"], 0, 0]]]]`)
		f.clock.Advance(99 * time.Millisecond)
		c.runs(`XPENDING s g - + 1 => [["1-0", "b", 99, 1]]`)
		f.clock.Advance(time.Millisecond)
		second.gets(`[["s", [["1-0", ["f", "v"], 100, 1]]]]`)
		c.runs("XNACK s g FAIL IDS 1 1 => 1")
		third.gets(fmt.Sprintf(`[["s", [["1-0", ["f", "v"], %d, 2]]]]`, f.clock.Now().UnixMilli()))

		late := f.block(claim)
		f.clock.Advance(100 * time.Millisecond)
		late.gets(`[["s", [["1-0", ["f", "v"], 100, 3]]]]`)
	})
}

// In a write, K is a key, G a group, C a consumer, N a number and P a policy.
var streamWrites = strings.Split("XADD K * f N|XADD K * f N|XADD K * g N|XADD K MAXLEN ~ N P * f N|XADD K IDMPAUTO p * f N|"+
	"XTRIM K MAXLEN N P|XTRIM K MAXLEN ~ N LIMIT 4 P|XGROUP CREATE K G 0 MKSTREAM|XGROUP DELCONSUMER K G C|"+
	"XREADGROUP GROUP G C COUNT 3 STREAMS K K > >|XREADGROUP GROUP G C COUNT 2 CLAIM N NOACK STREAMS K >|"+
	"XREADGROUP GROUP G C COUNT 2 STREAMS K 0|XAUTOCLAIM K G C N 0 COUNT 2|XADD brief * f N|PEXPIRE brief N", "|")

func TestReplayingTheJournalGivesTheSameStreams(t *testing.T) {
	write := func(random *rand.Rand) []string {
		words := strings.Fields(streamWrites[random.IntN(len(streamWrites))])
		for i, word := range words {
			words[i] = cmp.Or(map[string]string{
				"K": fmt.Sprint("key", random.IntN(2)), "G": fmt.Sprint("group", random.IntN(2)), "C": fmt.Sprint("consumer", random.IntN(3)),
				"N": strconv.Itoa(random.IntN(40)), "P": []string{"KEEPREF", "DELREF", "ACKED"}[random.IntN(3)],
			}[word], word)
		}
		return words
	}
	onEachTransport(t, func(t *testing.T, opts Options) {
		t.Helper()
		requireSameReplay(t, opts, write, "stream-node-max-entries 3")
	})
}
