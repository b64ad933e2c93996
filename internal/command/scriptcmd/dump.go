package scriptcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/rdb"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/script"
)

var functionDump = command.Spec{
	Name:  "DUMP",
	Arity: command.Exactly(2),
	Flags: command.Roams,
	Doc:   command.Doc{Summary: "Gives all libraries as a payload for RESTORE.", Complexity: ofFunctions, Since: functionsSince},
	Run:   runFunctionDump,
}

func runFunctionDump(c *command.Call) error {
	const overhead = 16 // of a library, and of the footer
	libraries, size := readCatalog(c).Libraries(), overhead
	for _, library := range libraries {
		size += overhead + len(library.Source)
	}
	c.Tx.Spend(4 * size)
	payload := make([]byte, 0, size)
	for _, library := range libraries {
		payload = rdb.AppendFunction(payload, []byte(library.Source))
	}
	c.Out.Bulk(rdb.AppendFooter(payload, rdb.Version11))
	return nil
}

var functionRestore = command.Spec{
	Name:  "RESTORE",
	Arity: command.AtLeast(3),
	Flags: changesCatalog | command.DenyOOM,
	Tips:  toAllShards,
	Doc: command.Doc{
		Summary: "Loads all the libraries of a payload from DUMP, or none of them.",
		Syntax:  "serialized-value [FLUSH|APPEND|REPLACE]", Complexity: ofFunctions, Since: functionsSince,
	},
	Run: runFunctionRestore,
}

func runFunctionRestore(c *command.Call) error {
	var flush, replace bool
	switch options := c.Args[3:]; {
	case len(options) > 1:
		return errUsage(c)
	case len(options) == 1:
		flush, replace = command.Is(options[0], "FLUSH"), command.Is(options[0], "REPLACE")
		if !flush && !replace && !command.Is(options[0], "APPEND") {
			return resp.Error("ERR Wrong restore policy given, value should be either FLUSH, APPEND or REPLACE.")
		}
	}
	libraries, err := readLibraries(c, c.Args[2])
	if err != nil {
		return err
	}
	return okUnless(c, changeCatalog(c, func(kept *script.Catalog) (*script.Catalog, error) {
		if replace {
			return kept.Replacing(libraries...)
		}
		if flush {
			kept = new(script.Catalog)
		}
		return kept.With(libraries...)
	}))
}

func readLibraries(c *command.Call, payload []byte) (libraries []*script.Library, err error) {
	c.Tx.Spend(len(payload))
	body, version, err := rdb.CutFooter(payload)
	if err != nil {
		return nil, resp.Error("ERR DUMP payload version or checksum are wrong")
	}
	d := rdb.Decoder{Meter: c.Tx}
	for d.Reset(body, version, 0); d.More(); d.Release() {
		switch rdb.Opcode(d.Byte()) {
		case rdb.OpFunction:
		case rdb.OpFunctionPreGA:
			return nil, resp.Error("ERR Pre-GA function format not supported")
		default:
			return nil, resp.Error("ERR given type is not a function")
		}
		source := d.String()
		if !d.OK() {
			return nil, resp.Error("ERR Failed loading library payload")
		}
		library, err := newLibrary(c, string(source))
		if err != nil {
			return nil, err
		}
		libraries = append(libraries, library)
	}
	return libraries, nil
}
