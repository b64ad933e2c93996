package limitcmd_test

import (
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
)

func TestWindowReplies(t *testing.T) {
	s := commandtest.NewStage(t, sorrel.Options{})
	s.Converse(`
		WINDOW.HIT w 3 100 COST 0 => [1, 3, 0]
		WINDOW.HIT w 3 100 COST 4 => [0, 3, -1]
		EXISTS w => 0
		WINDOW.HIT w 3 100 => [1, 2, 0]`)
	s.Advance(40)
	s.Converse(`
		window.hit w 3 100 cost 2 => [1, 0, 0]
		WINDOW.HIT w 3 100 => [0, 0, 60]
		WINDOW.HIT w 3 100 COST 2 => [0, 0, 100]
		WINDOW.HIT w 1 100 => [0, 0, 100]`)
	s.Advance(60)
	s.Converse("WINDOW.HIT w 3 100 => [1, 0, 0]")
	s.Advance(101)
	s.Converse("DBSIZE => 0")
}

func TestThrottleReplies(t *testing.T) {
	s := commandtest.NewStage(t, sorrel.Options{})
	s.Converse(`
		CL.THROTTLE f 15 30 60 0 => [0, 16, 16, -1, 0]
		CL.THROTTLE f 15 30 60 17 => [1, 16, 16, -1, 0]
		EXISTS f => 0
		CL.THROTTLE f 15 30 60 => [0, 16, 15, -1, 2]
		CL.THROTTLE f 15 30 60 15 => [0, 16, 0, -1, 32]
		CL.THROTTLE f 15 30 60 => [1, 16, 0, 2, 32]
		GET f => "4102444832000000000"`)
	s.Advance(1999)
	s.Converse("CL.THROTTLE f 15 30 60 => [1, 16, 0, 1, 31]")
	s.Advance(1)
	s.Converse("CL.THROTTLE f 15 30 60 => [0, 16, 0, -1, 32]")
	s.Advance(32001)
	s.Converse("DBSIZE => 0")
}

func TestRefusals(t *testing.T) {
	commandtest.NewStage(t, sorrel.Options{}).Converse(`
		WINDOW.HIT w -1 1 => (error) ERR limit must be from 0 to 9223372036854775807
		WINDOW.HIT w 1 0 => (error) ERR window-ms must be from 1 to 3153600000000
		WINDOW.HIT w 1 1 COST -1 => (error) ERR COST must be from 0 to 9223372036854775807
		WINDOW.HIT w 1 1 COST => (error) ERR syntax error
		CL.THROTTLE f 1 0 1 => (error) ERR count must be from 1 to 9223372036854775807
		CL.THROTTLE f 1 1 0 => (error) ERR period must be from 1 to 3153600000
		CL.THROTTLE f 1 1 1 1 1 => (error) ERR wrong number of arguments for 'cl.throttle' command
		CL.THROTTLE f 1 1000000001 1 => (error) ERR the rate must be at most 1000000000 a second
		CL.THROTTLE f 9223372036854775806 1 1 => (error) ERR a whole burst must take at most 100 years to drain
		RPUSH list 0123456789abcdef => 1
		WINDOW.HIT list 1 1 => (error) WRONGTYPE the key holds a list that WINDOW.HIT did not make
		LRANGE list 0 -1 => ["0123456789abcdef"]
		CL.THROTTLE list 1 1 1 => (error) WRONGTYPE Operation against a key holding the wrong kind of value
		SET text a => OK
		WINDOW.HIT text 1 1 => (error) WRONGTYPE Operation against a key holding the wrong kind of value
		CL.THROTTLE text 1 1 1 => (error) ERR value is not an integer or out of range
		CONFIG SET maxmemory 1 => OK
		WINDOW.HIT w 1 1 => (error) OOM command not allowed when used memory > 'maxmemory'.
		CL.THROTTLE f 1 1 1 => (error) OOM command not allowed when used memory > 'maxmemory'.`)
}

func TestEvents(t *testing.T) {
	require.Equal(t, "new rpush expire lset new set expire", commandtest.NewStage(t, sorrel.Options{}).Events(`
		WINDOW.HIT w 2 9 => [1, 1, 0]
		WINDOW.HIT w 2 9 => [1, 0, 0]
		WINDOW.HIT w 2 9 => [0, 0, 9]
		CL.THROTTLE f 0 1 1 => [0, 1, 0, -1, 1]
		CL.THROTTLE f 0 1 1 => [1, 1, 0, 1, 1]`))
}

func TestAWindowTakesRoomForMillisecondsOnly(t *testing.T) {
	const limit, cost = "9223372036854775807", "400000000000000000" // the totals wrap
	s := commandtest.NewStage(t, sorrel.Options{})
	for i := range 100 {
		for j := range 2 {
			inWindow := int64(2*min(i, 9) + j + 1)
			s.Converse("WINDOW.HIT w " + limit + " 10 COST " + cost + " => [1, " + strconv.FormatInt(1<<63-1-inWindow*4e17, 10) + ", 0]")
		}
		s.Advance(1)
	}
	s.Converse("LLEN w => 11")
}

func TestAClockSetBackFreesNothing(t *testing.T) {
	s := commandtest.NewStage(t, sorrel.Options{})
	s.Converse("WINDOW.HIT w 2 100 => [1, 1, 0]\nCL.THROTTLE f 0 1 1 => [0, 1, 0, -1, 1]")
	s.Advance(-1000)
	s.Converse(`
		WINDOW.HIT w 2 100 => [1, 0, 0]
		WINDOW.HIT w 2 100 => [0, 0, 1100]
		CL.THROTTLE f 0 1 1 => [1, 1, 0, 2, 2]`)
}

func TestTheLogRebuildsTheLimits(t *testing.T) {
	s := commandtest.NewStage(t, sorrel.Options{Dir: t.TempDir()})
	for i := range int64(30) {
		s.Advance(i % 3)
		s.Ask("WINDOW.HIT", "w", "8", "10")
		s.Ask("EVAL", "redis.call('WINDOW.HIT', 'w', 8, 10) redis.call('CL.THROTTLE', 'f', 5, 300, 1)", "0")
	}
	state := func(c commandtest.Client) string {
		return c.Ask("EVAL", "local r = redis.call return {r('LRANGE', 'w', 0, -1), r('GET', 'f'), r('PEXPIRETIME', 'w'), r('PEXPIRETIME', 'f')}", "0").String()
	}
	want := state(s.Client)
	require.Contains(t, want, "41024448000")
	s.Restart()
	require.Equal(t, want, state(s.Client))
	require.Equal(t, want, state(s.HandToRedis("--appendonly", "yes")))
}

// Anybody can write to the list that a window is kept in.
func FuzzWindowOnAnyList(f *testing.F) {
	const tag = "\xffw\x03\xbb\x2c\xc3\xd8"
	f.Add([]byte(tag+"\x00total..."+tag+"\x09\x00\x00\x00\x00\x00\x00\x00\x01"+tag+"\x01lower..."), uint64(7))
	f.Add([]byte("no mark"), uint64(1))
	f.Fuzz(func(t *testing.T, marks []byte, limit uint64) {
		s := commandtest.NewStage(t, sorrel.Options{})
		for element := range slices.Chunk(marks, 16) {
			s.Ask("RPUSH", "w", string(element))
		}
		before := s.Ask("LRANGE", "w", "0", "-1")
		if reply := s.Ask("WINDOW.HIT", "w", strconv.FormatUint(limit, 10), "100"); len(reply.Elems) == 0 || reply.Elems[0].Text == "0" {
			require.Equal(t, before, s.Ask("LRANGE", "w", "0", "-1"), "a refusal changes nothing")
		}
	})
}
