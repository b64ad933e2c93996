//go:build linux

package bench

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sorrel-db/sorrel/internal/bench/request"
	"github.com/sorrel-db/sorrel/internal/command"
)

// drill declares how to time a command. Its texts are templates of package
// request, with the placeholders of [layout.vars]. Only the request is timed.
type drill struct {
	request string
	// A batch runs before for each of its requests, then the requests, then after for each.
	before, after string
	// setup runs once. The last string or number in its replies is the placeholder {it}.
	setup string
	label string // tells it from other drills of the command
	// isLinear says that its stated cost grows with the data, even where the request and the reply do not.
	isLinear  bool
	mayIdle   bool // its replies may be hollow, and if it is a write it may change nothing
	onlySmall bool
}

func do(request string) drill { return drill{request: request} }

func (d drill) prepare(text string) drill { d.before = text; return d }
func (d drill) undo(text string) drill    { d.after = text; return d }
func (d drill) given(text string) drill   { d.setup = text; return d }
func (d drill) as(label string) drill     { d.label = label; return d }
func (d drill) linear() drill             { d.isLinear = true; return d }
func (d drill) idle() drill               { d.mayIdle = true; return d }
func (d drill) small() drill              { d.onlySmall = true; return d }

// drillSet is the drills that run on one fixture.
type drillSet struct {
	fixture
	drills []drill
}

// The variants of a drill.
const (
	smallVariant = "small"
	largeVariant = "large"
	manyVariant  = "many" // of arguments, or of elements asked for

	manyWidth = 100
)

// trial is a row: a drill in one variant.
type trial struct {
	drill
	fixture fixture
	variant string
	specs   []*command.Spec // of the request
	spoils  bool            // the next trial needs a fresh server
}

// trials expands drills into their variants, with those that share data together.
func trials(registry *command.Registry, sets []drillSet) []trial {
	var all []trial
	for _, set := range sets {
		for _, variant := range []string{smallVariant, largeVariant, manyVariant} {
			first := len(all)
			for _, d := range set.drills {
				if d.has(variant) {
					everything := specsOf(registry, strings.Join([]string{d.before, d.request, d.after}, " ; "))
					spoils := d.setup != "" || slices.ContainsFunc(everything, leavesTraces)
					all = append(all, trial{d, set.fixture, variant, specsOf(registry, d.request), spoils})
				}
			}
			slices.SortStableFunc(all[first:], func(a, b trial) int { return cmp.Compare(a.refills(), b.refills()) })
		}
	}
	return all
}

func leavesTraces(spec *command.Spec) bool {
	return spec.Flags&(command.Write|command.MayWrite|command.Admin) != 0
}

func (d drill) has(variant string) bool {
	switch variant {
	case largeVariant:
		return !d.onlySmall
	case manyVariant:
		return strings.Contains(d.request, "( ") || strings.Contains(d.request, "{#}")
	}
	return true
}

// specsOf finds a template's commands. It panics if one does not exist, which a test rules out.
func specsOf(registry *command.Registry, text string) (specs []*command.Spec) {
	for _, words := range request.Commands(text) {
		spec := registry.Find([]byte(words[0]))
		if len(spec.Subcommands) > 0 && len(words) > 1 {
			spec = spec.Subcommand([]byte(words[1]))
		}
		specs = append(specs, spec)
	}
	return specs
}

func (t trial) refills() int {
	if t.spoils {
		return 1
	}
	return 0
}

// subject is the command that the trial is about. Any before it in the request set the scene.
func (t trial) subject() *command.Spec { return t.specs[len(t.specs)-1] }

func (t trial) name() string {
	var names []string
	for _, spec := range t.specs {
		names = append(names, spec.Title())
	}
	return strings.Join(strings.Fields(strings.Join(slices.Compact(names), "/")+" "+t.label+" "+t.variant), " ")
}

// scale is how large the large and many variants are.
type scale struct{ size, width int }

// at returns the trial's data, and the number of draws in each of its requests.
func (t trial) at(s scale, seed uint64) (data layout, width int) {
	switch {
	case t.variant == smallVariant:
		return t.fixture.small(s.size, seed), 1
	case t.variant == largeVariant:
		return t.fixture.large(s.size, seed), 1
	case t.fixture.scalar:
		return t.fixture.small(s.size, seed), s.width
	}
	return t.fixture.large(s.size, seed), s.width
}
