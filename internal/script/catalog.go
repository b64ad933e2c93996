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
	libraries []*Library           // in the order of their names
	functions map[string]*Function // by name in lower case
}

// Catalog returns the libraries that can be called.
func (e *Engine) Catalog() *Catalog { return e.catalog.Load() }

// SetCatalog replaces them. Those who derive one catalog from the last must take turns.
func (e *Engine) SetCatalog(c *Catalog) {
	const mostSpared = 8
	spared := 0
	for _, l := range e.catalog.Swap(c).libraries {
		if c.Library(l.Name) == l {
			continue
		}
		if m := l.machine.Swap(nil); m != nil {
			e.spare(m)
		}
		if spared++; spared == mostSpared {
			break
		}
	}
}

// Library returns the library that has a name, or nil.
func (c *Catalog) Library(name string) *Library {
	if at, found := c.search(name); found {
		return c.libraries[at]
	}
	return nil
}

func (c *Catalog) search(name string) (at int, found bool) {
	return slices.BinarySearchFunc(c.libraries, name, func(l *Library, name string) int { return strings.Compare(l.Name, name) })
}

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

// Libraries returns the libraries in the order of their names. The slice is for reading.
func (c *Catalog) Libraries() []*Library { return c.libraries }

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
	next := &Catalog{libraries: slices.Clone(c.libraries), functions: make(map[string]*Function, len(c.functions))}
	maps.Copy(next.functions, c.functions)
	for _, l := range libraries {
		if at, found := next.search(l.Name); found {
			old := next.libraries[at]
			next.libraries = slices.Delete(next.libraries, at, at+1)
			for _, f := range old.Functions {
				delete(next.functions, strings.ToLower(f.Name))
			}
		}
	}
	return next
}

// With returns a catalog that also has some libraries. It fails if any name is taken.
func (c *Catalog) With(libraries ...*Library) (*Catalog, error) { return c.Without().add(libraries) }

// Replacing is With for libraries that take the place of any of the same names.
func (c *Catalog) Replacing(libraries ...*Library) (*Catalog, error) {
	return c.Without(libraries...).add(libraries)
}

// add completes a catalog that nobody else has seen.
func (c *Catalog) add(libraries []*Library) (*Catalog, error) {
	for _, l := range libraries {
		at, found := c.search(l.Name)
		if found {
			return nil, resp.Errorf("ERR Library %s already exists", l.Name)
		}
		c.libraries = slices.Insert(c.libraries, at, l)
	}
	for _, l := range libraries {
		for _, f := range l.Functions {
			// Names that differ only in case may share a library, and the first is called.
			switch name := strings.ToLower(f.Name); {
			case c.functions[name] == nil:
				c.functions[name] = f
			case c.functions[name].Library != l:
				return nil, resp.Errorf("ERR Function %s already exists", f.Name)
			}
		}
	}
	return c, nil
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
	return c.Replacing(l)
}

type unmetered struct{}

func (unmetered) Spend(int) {}
