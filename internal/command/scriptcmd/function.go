package scriptcmd

import (
	"time"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/script"
)

const (
	functionsSince = "7.0.0"
	ofFunctions    = "O(N) for N functions"
	// changesCatalog are the flags of a command that does so. It Roams to hold the catalog's key.
	changesCatalog = command.Write | command.Roams
	// entryCost is that of copying or listing a library or a function, in the units of Spend.
	entryCost = 256
)

var functionContainer = command.Spec{
	Name:  "FUNCTION",
	Arity: command.AtLeast(2),
	Doc:   command.Doc{Summary: "Manages libraries of functions.", Complexity: ofSubcommand, Since: functionsSince},
	Subcommands: subcommands(functionsSince,
		functionDelete, functionDump, functionFlush, functionList, functionLoad, functionRestore, functionStats,
		killer(script.KindFunction, "Ends the functions that keep the server busy, unless they have written.", functionsSince)),
}

// catalog returns the present catalog, having charged for a pass over it.
func catalog(c *command.Call) *script.Catalog {
	present := c.Server.Scripts.Catalog()
	libraries, functions := present.Size()
	c.Tx.Spend((libraries + functions) * entryCost)
	return present
}

// readCatalog is catalog for a reply, which so waits until any change that it shows is safe.
func readCatalog(c *command.Call) *script.Catalog {
	hold(c, []byte("\x00functions"), false)
	return catalog(c)
}

// changeCatalog replaces the catalog with one made from it, and journals the request.
func changeCatalog(c *command.Call, change func(*script.Catalog) (*script.Catalog, error)) error {
	next, err := change(readCatalog(c))
	if err != nil {
		return err
	}
	c.Server.Scripts.SetCatalog(next)
	c.Tx.NoteChange()
	return nil
}

// newLibrary sets no time limit while the server is loading, when the library has been accepted before.
func newLibrary(c *command.Call, source string) (*script.Library, error) {
	timeout := 500 * time.Millisecond
	if c.Server.Conditions.Refusal(command.IsLoading) != nil {
		timeout = 0
	}
	return c.Server.Scripts.NewLibrary(source, timeout, c.Tx)
}

func errUsage(c *command.Call) error {
	return resp.Errorf("ERR unknown subcommand or wrong number of arguments for '%s'. Try FUNCTION HELP.", c.Args[1])
}

var functionLoad = command.Spec{
	Name:  "LOAD",
	Arity: command.AtLeast(3),
	Flags: changesCatalog | command.DenyOOM,
	Tips:  toAllShards,
	Doc: command.Doc{
		Summary: "Runs a library's source, and keeps the functions that it registers.",
		Syntax:  "[REPLACE] function-code", Complexity: ofFunctions, Since: functionsSince,
	},
	Run: runFunctionLoad,
}

func runFunctionLoad(c *command.Call) error {
	options, source := c.Args[2:len(c.Args)-1], string(c.Args[len(c.Args)-1])
	for _, option := range options {
		if !command.Is(option, "REPLACE") {
			return resp.Errorf("ERR Unknown option given: %s", command.Quote(option))
		}
	}
	var library *script.Library
	err := changeCatalog(c, func(present *script.Catalog) (_ *script.Catalog, err error) {
		if len(options) == 0 {
			if err = checkNameIsFree(present, source); err != nil {
				return nil, err
			}
		}
		if library, err = newLibrary(c, source); err != nil {
			return nil, err
		}
		return present.Replacing(library)
	})
	if err == nil {
		c.Out.BulkString(library.Name)
	}
	return err
}

func checkNameIsFree(present *script.Catalog, source string) error {
	name, err := script.LibraryName(source)
	if err == nil && present.Library(name) != nil {
		return resp.Errorf("ERR Library '%s' already exists", name)
	}
	return err
}

var functionDelete = command.Spec{
	Name:  "DELETE",
	Arity: command.Exactly(3),
	Flags: changesCatalog,
	Tips:  toAllShards,
	Doc:   command.Doc{Summary: "Removes a library.", Syntax: "library-name", Complexity: ofFunctions, Since: functionsSince},
	Run:   runFunctionDelete,
}

func runFunctionDelete(c *command.Call) error {
	return okUnless(c, changeCatalog(c, func(present *script.Catalog) (*script.Catalog, error) {
		library := present.Library(string(c.Args[2]))
		if library == nil {
			return nil, resp.Error("ERR Library not found")
		}
		return present.Without(library), nil
	}))
}

var functionFlush = command.Spec{
	Name:  "FLUSH",
	Arity: command.AtLeast(2),
	Flags: changesCatalog,
	Tips:  toAllShards,
	Doc:   command.Doc{Summary: "Removes all libraries.", Syntax: "[ASYNC|SYNC]", Complexity: "O(1)", Since: functionsSince},
	Run:   runFunctionFlush,
}

func runFunctionFlush(c *command.Call) error {
	switch options := c.Args[2:]; {
	case len(options) > 1:
		return errUsage(c)
	case !isFlushMode(options):
		return resp.Error("ERR FUNCTION FLUSH only supports SYNC|ASYNC option")
	}
	return okUnless(c, changeCatalog(c, func(*script.Catalog) (*script.Catalog, error) { return new(script.Catalog), nil }))
}

func okUnless(c *command.Call, err error) error {
	if err == nil {
		c.Out.OK()
	}
	return err
}
