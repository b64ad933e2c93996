package bloomcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/bloom"
)

const (
	// maxErrorRate takes the place of any higher one.
	maxErrorRate = 0.25
	maxCapacity  = 1 << 30
	maxExpansion = 1 << 15
)

// params are a new filter's, as a request's words set them. Each setter tells a word that
// is no number from one that is out of range, since BF.RESERVE has an error for each.
type params struct{ bloom.Params }

func defaultParams() params {
	return params{bloom.Params{ErrorRate: 0.01, Capacity: 100, Expansion: 2, Scales: true}}
}

func (p *params) setErrorRate(word []byte) error {
	rate, ok := num.ParseFloat(word)
	switch {
	case !ok:
		return resp.Error("ERR bad error rate")
	case rate <= 0 || rate >= 1:
		return resp.Error("ERR error rate must be in the range (0.000000, 1.000000)")
	}
	p.ErrorRate = min(rate, maxErrorRate)
	return nil
}

func (p *params) setCapacity(word []byte) error {
	n, err := parseBetween("capacity", word, 1, maxCapacity)
	p.Capacity = uint64(n)
	return err
}

// An expansion of 0 is another way to ask for a filter that does not scale.
func (p *params) setExpansion(word []byte) error {
	n, err := parseBetween("expansion", word, 0, maxExpansion)
	p.Expansion, p.Scales = uint32(n), p.Scales && n > 0
	return err
}

func parseBetween(name string, word []byte, low, high int64) (int64, error) {
	n, ok := num.ParseInt(word)
	switch {
	case !ok:
		return 0, resp.Errorf("ERR bad %s", name)
	case n < low || n > high:
		return 0, resp.Errorf("ERR %s must be in the range [%d, %d]", name, low, high)
	}
	return n, nil
}

var reserve = command.Spec{
	Name:  "BF.RESERVE",
	Arity: command.AtLeast(4),
	Flags: command.Write | command.DenyOOM | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Insert)},
	Doc: command.Doc{
		Summary:    "Creates a Bloom filter for a number of items and a rate of false positives.",
		Syntax:     "key error-rate:float capacity:int [EXPANSION expansion:int] [NONSCALING]",
		Complexity: "O(1)",
		Since:      "1.0.0",
	},
	Run: runReserve,
}

func runReserve(c *command.Call) error {
	const maxWords = 7
	if len(c.Args) > maxWords {
		return c.Spec.ErrArity()
	}
	p, err := parseReserve(c.Args[2], c.Args[3], c.Args[4:])
	if err != nil {
		return err
	}
	cell, err := c.Tx.Edit(c.Keys[0], value.Bloom)
	switch {
	case err != nil:
		return err
	case !cell.IsEmpty():
		return resp.Error("ERR item exists")
	}
	if err := bloom.Create(cell, p.Params); err != nil {
		return refusal(err)
	}
	c.Out.OK()
	return nil
}

func parseReserve(errorRate, capacity []byte, options [][]byte) (params, error) {
	p := defaultParams()
	if err := p.setErrorRate(errorRate); err != nil {
		return p, err
	}
	if err := p.setCapacity(capacity); err != nil {
		return p, err
	}
	expands := false
	for ; len(options) > 0; options = options[1:] {
		switch {
		case command.Is(options[0], "NONSCALING"):
			p.Scales = false
		case !command.Is(options[0], "EXPANSION"):
			return p, command.ErrSyntax
		case len(options) == 1:
			return p, resp.Error("ERR no expansion")
		default:
			options = options[1:]
			if err := p.setExpansion(options[0]); err != nil {
				return p, err
			}
			expands = p.Expansion > 0
		}
	}
	if expands && !p.Scales {
		return p, resp.Error("Nonscaling filters cannot expand")
	}
	return p, nil
}
