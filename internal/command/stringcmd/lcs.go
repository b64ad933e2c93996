package stringcmd

import (
	"slices"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value/lcs"
)

const (
	errLCSKind = resp.Error("ERR The specified keys must contain string values")
	errLCSForm = resp.Error("ERR If you want both the length and indexes, please just use IDX.")
	errLCSSize = resp.Error("ERR Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len")
)

const (
	// redisCellBytes is what Redis spends on a cell of its table. Its limit on that memory serves here to limit time.
	redisCellBytes = 4
	// cellsPerByte is about how many cells are worked out in the time that it takes to read a byte.
	cellsPerByte = 4
)

var longestCommon = command.Spec{
	Name:  "LCS",
	Arity: command.AtLeast(3),
	Flags: command.ReadOnly,
	Keys:  []command.KeySpec{{Flags: command.RO | command.Access, Index: 1, Last: 1, Step: 1}},
	Doc: command.Doc{
		Summary:    "Finds a longest subsequence that two keys' strings have in common.",
		Syntax:     "key1:key key2:key [LEN] [IDX] [MINMATCHLEN min-match-len:int] [WITHMATCHLEN]",
		Complexity: "O(N*M) for strings of N and M bytes",
		Since:      "7.0.0",
	},
	Run: runLCS,
}

func runLCS(c *command.Call) error {
	a, _, errA := c.Tx.String(c.Keys[0])
	b, _, errB := c.Tx.String(c.Keys[1])
	if errA != nil || errB != nil {
		return errLCSKind
	}
	opts, err := parseLCSOptions(c.Args[3:])
	if err != nil {
		return err
	}
	cells := (len(a) + 1) * (len(b) + 1)
	if int64(cells) > c.Server.Config.Current().ProtoMaxBulkLen/redisCellBytes {
		return errLCSSize
	}
	c.Tx.Spend(len(a) + len(b) + cells/cellsPerByte)
	switch {
	case opts.length:
		c.Out.Int(int64(lcs.Length(a, b)))
	case opts.indexes:
		var buf [32]lcs.Match
		opts.writeMatches(c.Out, lcs.AppendMatches(buf[:0], a, b))
	default:
		var buf [256]byte
		c.Out.Bulk(lcs.AppendSubsequence(buf[:0], a, b))
	}
	return nil
}

type lcsOptions struct {
	length, indexes, withMatchLen bool
	minMatchLen                   int64
}

func parseLCSOptions(args [][]byte) (opts lcsOptions, err error) {
	for ; len(args) > 0; args = args[1:] {
		switch word := args[0]; {
		case command.Is(word, "LEN"):
			opts.length = true
		case command.Is(word, "IDX"):
			opts.indexes = true
		case command.Is(word, "WITHMATCHLEN"):
			opts.withMatchLen = true
		case command.Is(word, "MINMATCHLEN") && len(args) > 1:
			args = args[1:]
			if opts.minMatchLen, err = command.Int(args[0]); err != nil {
				return opts, err
			}
		default:
			return opts, command.ErrSyntax
		}
	}
	if opts.length && opts.indexes {
		return opts, errLCSForm
	}
	return opts, nil
}

func (o lcsOptions) writeMatches(out *resp.Writer, matches []lcs.Match) {
	length := 0
	for _, m := range matches {
		length += m.Len
	}
	matches = slices.DeleteFunc(matches, func(m lcs.Match) bool { return int64(m.Len) < o.minMatchLen })

	out.Map(2)
	out.BulkString("matches")
	out.Array(len(matches))
	for _, m := range matches {
		if o.withMatchLen {
			out.Array(3)
		} else {
			out.Array(2)
		}
		for _, start := range [...]int{m.A, m.B} {
			out.Array(2)
			out.Int(int64(start))
			out.Int(int64(start + m.Len - 1))
		}
		if o.withMatchLen {
			out.Int(int64(m.Len))
		}
	}
	out.BulkString("len")
	out.Int(int64(length))
}
