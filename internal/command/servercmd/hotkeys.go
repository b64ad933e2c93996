package servercmd

import (
	"math"
	"time"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/hotkeys"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	errSurveyActive = resp.Error("ERR hotkey tracking session already in progress")

	// rankingCost is that of sorting a survey's keys, in the units of Spend.
	rankingCost = 512 << 10
)

var hotKeysContainer = command.Spec{
	Name:  "HOTKEYS",
	Arity: command.AtLeast(2),
	Doc:   command.Doc{Summary: "Finds the keys that cost the most time or traffic.", Complexity: ofSubcommand, Since: "8.6.0"},
	Subcommands: []command.Spec{
		hotKeysStart(), hotKeysGet(), hotKeysHelp(),
		hotKeysCommand("STOP", "Ends the survey, and keeps its findings.", runHotKeysStop),
		hotKeysCommand("RESET", "Drops the findings of a survey that has ended.", runHotKeysReset),
	},
}

func hotKeysCommand(name, summary string, run command.Handler) command.Spec {
	return command.Spec{
		Name: name, Arity: command.Exactly(2), Flags: command.Admin | command.NoScript, Tips: "request_policy:special",
		Doc: command.Doc{Summary: summary, Complexity: "O(1)", Since: "8.6.0"}, Run: run,
	}
}

func hotKeysHelp() command.Spec {
	help := command.Help(anyState)
	help.Doc.Since = "8.6.1"
	return help
}

func hotKeysStart() command.Spec {
	spec := hotKeysCommand("START", "Begins a survey of the keys that commands use.", runHotKeysStart)
	spec.Arity = command.AtLeast(2)
	spec.Doc.Syntax = "METRICS count:int [CPU] [NET] [COUNT k:int] [DURATION seconds:int] [SAMPLE ratio:int] [SLOTS count:int slot:int...]"
	return spec
}

func hotKeysGet() command.Spec {
	spec := hotKeysCommand("GET", "Gives what the survey has found.", runHotKeysGet)
	spec.Tips = "nondeterministic_output request_policy:special response_policy:special"
	return spec
}

func runHotKeysStart(c *command.Call) error {
	now := c.Server.Clock.Now()
	if c.Server.HotKeys.IsActive(now) {
		return errSurveyActive
	}
	opts := hotkeys.Options{Count: 10, Sample: 1, ProcessTime: processTime}
	rest, err := parseMetrics(&opts, c.Args[2:])
	if err != nil {
		return err
	}
	for len(rest) > 0 {
		if len(rest) > 1 && command.Is(rest[0], "SLOTS") {
			rest, err = parseSurveySlots(c, &opts, rest[1:])
		} else {
			rest, err = rest[min(2, len(rest)):], parseSurveyOption(&opts, rest)
		}
		if err != nil {
			return err
		}
	}
	if !c.Server.HotKeys.Start(now, opts) {
		return errSurveyActive
	}
	c.Out.OK()
	return nil
}

func processTime() (system, user time.Duration) {
	system, user, _ = cpuTime() // a process can always ask about itself
	return system, user
}

// parseMetrics passes over a metric that it does not know, as Redis does.
func parseMetrics(opts *hotkeys.Options, args [][]byte) (rest [][]byte, err error) {
	if len(args) < 2 || !command.Is(args[0], "METRICS") {
		return nil, resp.Error("ERR METRICS parameter is required")
	}
	count, err := intUpTo(args[1], 2, "ERR METRICS count must be > 0 and <= 2")
	if err != nil {
		return nil, err
	}
	if rest = args[2:]; len(rest) < count {
		return nil, resp.Error("ERR METRICS count does not match number of metric types provided")
	}
	for _, metric := range rest[:count] {
		switch cpu, net := command.Is(metric, "CPU"), command.Is(metric, "NET"); {
		case cpu && opts.CPU:
			return nil, resp.Error("ERR METRICS CPU defined more than once!")
		case net && opts.Net:
			return nil, resp.Error("ERR METRICS NET defined more than once!")
		default:
			opts.CPU, opts.Net = opts.CPU || cpu, opts.Net || net
		}
	}
	if !opts.CPU && !opts.Net {
		return nil, resp.Error("ERR METRICS no valid metrics passed. Supported: CPU|NET")
	}
	return rest[count:], nil
}

func parseSurveyOption(opts *hotkeys.Options, option [][]byte) (err error) {
	switch name := option[0]; {
	case len(option) < 2:
		err = command.ErrSyntax
	case command.Is(name, "COUNT"):
		opts.Count, err = intUpTo(option[1], 64, "ERR COUNT must be between 1 and 64")
	case command.Is(name, "DURATION"):
		var seconds int
		seconds, err = intUpTo(option[1], 1_000_000, "ERR DURATION must be between 1 and 1000000")
		opts.Duration = time.Duration(seconds) * time.Second
	case command.Is(name, "SAMPLE"):
		opts.Sample, err = intUpTo(option[1], math.MaxInt32, "ERR SAMPLE ratio must be positive")
	default:
		err = command.ErrSyntax
	}
	return err
}

// intUpTo parses a number from 1 to most.
func intUpTo(arg []byte, most int64, refusal resp.Error) (int, error) {
	if n, ok := num.ParseInt(arg); ok && 1 <= n && n <= most {
		return int(n), nil
	}
	return 0, refusal
}

func runHotKeysStop(c *command.Call) error {
	if c.Server.HotKeys.Stop(c.Server.Clock.Now()) {
		c.Out.OK()
	} else {
		c.Out.Null()
	}
	return nil
}

func runHotKeysReset(c *command.Call) error {
	if !c.Server.HotKeys.Reset(c.Server.Clock.Now()) {
		return resp.Error("ERR hotkey tracking session in progress, stop tracking first")
	}
	c.Out.OK()
	return nil
}

func runHotKeysGet(c *command.Call) error {
	c.Tx.Spend(rankingCost)
	r, found := c.Server.HotKeys.Report(c.Server.Clock.Now())
	out := c.Out
	if !found {
		out.Null()
		return nil
	}
	out.Array(1)
	selects, samples := !r.Slots.Empty(), !r.Slots.Empty() && r.Sample > 1
	out.Map(7 + 3*count(r.CPU) + 2*count(r.Net) + 2*count(selects) + 2*count(samples))
	out.IntField("tracking-active", int64(count(r.Active)))
	out.IntField("sample-ratio", int64(r.Sample))
	selectedSlotsField(c, r.Slots)
	if samples {
		out.IntField("sampled-commands-selected-slots-us", r.SampledTime.Microseconds())
	}
	if selects {
		out.IntField("all-commands-selected-slots-us", r.SelectedTime.Microseconds())
	}
	out.IntField("all-commands-all-slots-us", r.CommandTime.Microseconds())
	if samples {
		out.IntField("net-bytes-sampled-commands-selected-slots", r.SampledBytes)
	}
	if selects {
		out.IntField("net-bytes-all-commands-selected-slots", r.SelectedBytes)
	}
	out.IntField("net-bytes-all-commands-all-slots", r.Bytes)
	out.IntField("collection-start-time-unix-ms", r.Started.UnixMilli())
	out.IntField("collection-duration-ms", r.Elapsed.Milliseconds())
	if r.CPU {
		out.IntField("total-cpu-time-user-ms", r.User.Milliseconds())
		out.IntField("total-cpu-time-sys-ms", r.System.Milliseconds())
	}
	if r.Net {
		out.IntField("total-net-bytes", r.SampledBytes)
	}
	if r.CPU {
		rankingField(out, "by-cpu-time-us", r.ByTime, int64(time.Microsecond))
	}
	if r.Net {
		rankingField(out, "by-net-bytes", r.ByBytes, 1)
	}
	return nil
}

func rankingField(out *resp.Writer, name string, keys []hotkeys.Key, unit int64) {
	out.BulkString(name)
	out.Array(2 * len(keys))
	for _, k := range keys {
		out.IntField(k.Name, k.Amount/unit)
	}
}

func (r *report) hotKeys() {
	r.flag("hotkeys-tracking-active", r.Server.HotKeys.IsActive(r.Server.Clock.Now()))
}
