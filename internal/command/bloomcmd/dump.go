package bloomcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/bloom"
)

// afterHeader is the iterator that comes with the header. That of any other
// chunk is this plus the offset at which the chunk ends; 0 starts and ends a dump.
const afterHeader = 1

var scanDump = reader("BF.SCANDUMP", command.Exactly(3), runScanDump, command.Doc{
	Summary:    "Gives the next chunk of a Bloom filter, for BF.LOADCHUNK.",
	Syntax:     "key iterator:int",
	Complexity: "O(N) for a chunk of N bytes",
	Since:      "1.0.0",
})

func runScanDump(c *command.Call) error {
	filter, err := read(c)
	if err != nil {
		return err
	}
	iterator, ok := num.ParseInt(c.Args[2])
	if !ok {
		return resp.Error("Second argument must be numeric")
	}
	var chunk []byte
	if iterator == 0 {
		iterator, chunk = afterHeader, filter.Header()
	} else if chunk = filter.Chunk(int(iterator - afterHeader)); chunk != nil {
		iterator += int64(len(chunk))
	} else {
		iterator = 0
	}
	c.Out.Array(2)
	c.Out.Int(iterator)
	c.Out.Bulk(chunk)
	return nil
}

var loadChunk = command.Spec{
	Name:  "BF.LOADCHUNK",
	Arity: command.Exactly(4),
	Flags: command.Write | command.DenyOOM,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Update)},
	Doc: command.Doc{
		Summary:    "Rebuilds a Bloom filter from a chunk that BF.SCANDUMP gave.",
		Syntax:     "key iterator:int data",
		Complexity: "O(N) for a chunk of N bytes",
		Since:      "1.0.0",
	},
	Run: runLoadChunk,
}

func runLoadChunk(c *command.Call) error {
	iterator, ok := num.ParseInt(c.Args[2])
	if !ok {
		return resp.Error("ERR Second argument must be numeric")
	}
	cell, err := c.Tx.Edit(c.Keys[0], value.Bloom)
	if err != nil {
		return err
	}
	switch chunk := c.Args[3]; {
	case cell.IsEmpty() && iterator == afterHeader:
		err = bloom.LoadHeader(cell, chunk)
	case cell.IsEmpty():
		return errNotFound
	case iterator < max(afterHeader, int64(len(chunk))):
		return errBadData
	default:
		filter := bloom.Open(cell)
		err = filter.LoadChunk(int(iterator)-afterHeader-len(chunk), chunk)
	}
	if err != nil {
		return refusal(err)
	}
	c.Out.OK()
	return nil
}
