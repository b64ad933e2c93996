package script

import (
	"maps"
	"slices"
	"strings"

	"github.com/sorrel-db/sorrel/internal/resp"
)

// A Catalog is a set of libraries. It never changes, so calls read it without a
// lock, and a snapshot has only to take the present one at its cut. The zero Catalog is empty.
type Catalog struct {
	libraries map[string]*Library
	functions map[string]*Function // by name in lower case
}

// Catalog returns the libraries that can be called.
func (e *Engine) Catalog() *Catalog { return e.catalog.Load() }

// SetCatalog replaces them. Those who derive one catalog from the last must take turns.
func (e *Engine) SetCatalog(c *Catalog) { e.catalog.Store(c) }

// Library returns the library that has a name, or nil.
func (c *Catalog) Library(name string) *Library { return c.libraries[name] }

// Function returns the function that has a name in any letter case, or nil.
func (c *Catalog) Function(name []byte) *Function {
	lower := make([]byte, 0, 64)
	for _, b := range name {
		if 'A' <= b && b <= 'Z' {
			b += 'a' - 'A'
		}
		lower = append(lower, b)
	}
	return c.functions[string(lower)]
}

// Size returns how many libraries and functions there are.
func (c *Catalog) Size() (libraries, functions int) { return len(c.libraries), len(c.functions) }

// Libraries returns the libraries in the order of their names.
func (c *Catalog) Libraries() []*Library {
	return slices.SortedFunc(maps.Values(c.libraries), func(a, b *Library) int { return strings.Compare(a.Name, b.Name) })
}

// Sources returns the sources of Libraries, which is all that a snapshot needs.
func (c *Catalog) Sources() []string {
	var sources []string
	for _, l := range c.Libraries() {
		sources = append(sources, l.Source)
	}
	return sources
}

// Without returns a catalog that lacks any libraries of the same names as the given ones.
func (c *Catalog) Without(libraries ...*Library) *Catalog {
	next := &Catalog{libraries: map[string]*Library{}, functions: map[string]*Function{}}
	maps.Copy(next.libraries, c.libraries)
	maps.Copy(next.functions, c.functions)
	for _, l := range libraries {
		if old := next.libraries[l.Name]; old != nil {
			delete(next.libraries, l.Name)
			for _, f := range old.Functions {
				delete(next.functions, strings.ToLower(f.Name))
			}
		}
	}
	return next
}

// With returns a catalog that also has some libraries. It fails if any name is taken.
func (c *Catalog) With(libraries ...*Library) (*Catalog, error) {
	next := c.Without()
	for _, l := range libraries {
		if next.libraries[l.Name] != nil {
			return nil, resp.Errorf("ERR Library %s already exists", l.Name)
		}
		next.libraries[l.Name] = l
	}
	for _, l := range libraries {
		for _, f := range l.Functions {
			// Names that differ only in case may share a library, and the first is called.
			switch name := strings.ToLower(f.Name); {
			case next.functions[name] == nil:
				next.functions[name] = f
			case next.functions[name].Library != l:
				return nil, resp.Errorf("ERR Function %s already exists", f.Name)
			}
		}
	}
	return next, nil
}

// LoadLibrary adds a library that was saved, in place of any of its name. Nothing
// else may be changing the catalog meanwhile, and nothing is journalled.
func (e *Engine) LoadLibrary(source string) error {
	next, err := e.WithSaved(e.Catalog(), source)
	if err == nil {
		e.SetCatalog(next)
	}
	return err
}

// WithSaved returns a catalog that also has a library that was saved, in place of any of its name.
func (e *Engine) WithSaved(c *Catalog, source string) (*Catalog, error) {
	l, err := e.NewLibrary(source, 0, unmetered{})
	if err != nil {
		return nil, err
	}
	return c.Without(l).With(l)
}

type unmetered struct{}

func (unmetered) Spend(int) {}
