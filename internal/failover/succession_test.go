package failover

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// In each case a is the primary, b and c are in sync, and d is stale. Those without a report are silent.
func TestSuccession(t *testing.T) {
	type reports map[string]Report
	running := func(name string, priority int, offset int64) Report {
		return Report{Peer: Peer{name, "first"}, Facts: Facts{Priority: priority, Offset: offset}}
	}
	restarted := func(name string, offset int64, logged bool) Report {
		return Report{Peer: Peer{name, "second"}, Facts: Facts{Priority: 1, Offset: offset, Logged: logged}}
	}
	empty := restarted("new", 0, false)
	lapsed := restarted("a", 0, true)
	lapsed.Lapsed = true
	rebooted := func(name string, offset int64) Report {
		r := restarted(name, offset, true)
		r.Rebooted = true
		return r
	}
	for name, c := range map[string]struct {
		reports      reports
		want, forced string
	}{
		"the lowest priority":             {reports: reports{"b": running("b", 2, 9), "c": running("c", 1, 8)}, want: "c"},
		"then the longest journal":        {reports: reports{"b": running("b", 1, 8), "c": running("c", 1, 9)}, want: "c"},
		"never priority 0":                {reports: reports{"b": running("b", 0, 9)}},
		"never a stale replica":           {reports: reports{"d": running("d", 1, 99)}, forced: "d"},
		"a running member before a file":  {reports: reports{"a": restarted("a", 0, true), "c": running("c", 1, 8)}, want: "c"},
		"no file while a member is away":  {reports: reports{"a": restarted("a", 9, true), "b": restarted("b", 8, true)}, forced: "a"},
		"the longest file":                {reports: reports{"a": restarted("a", 7, false), "b": restarted("b", 9, false), "c": empty}, want: "b"},
		"a log before a snapshot":         {reports: reports{"a": restarted("a", 7, false), "b": empty, "c": restarted("c", 0, true)}, want: "c"},
		"the primary's log of any length": {reports: reports{"a": restarted("a", 0, true), "b": restarted("b", 5, true), "c": empty}, want: "a"},
		"but not one that had lapsed":     {reports: reports{"a": lapsed, "b": restarted("b", 0, true), "c": empty}, want: "b"},
		"nor one that lost power alone":   {reports: reports{"a": rebooted("a", 0), "b": restarted("b", 0, true), "c": empty}, want: "b"},
		"even beside priority 0":          {reports: reports{"a": rebooted("a", 0), "b": running("b", 0, 9), "c": empty}, forced: "a"},
		"unless it kept its power":        {reports: reports{"a": restarted("a", 0, true), "b": running("b", 0, 9), "c": empty}, want: "a"},
		"or shows that it lost nothing":   {reports: reports{"a": rebooted("a", 9), "b": running("b", 0, 9), "c": empty}, want: "a"},
		"or all lost power":               {reports: reports{"a": rebooted("a", 0), "b": rebooted("b", 5), "c": empty}, want: "a"},
		"a cache resumes empty":           {reports: reports{"a": empty, "b": empty, "c": empty}, want: "a"},
		"but not over a fuller copy":      {reports: reports{"a": empty, "b": empty, "c": empty, "d": running("d", 1, 3)}, forced: "d"},
		"nor over one of priority 0":      {reports: reports{"a": empty, "b": running("b", 0, 9), "c": empty}, forced: "a"},
	} {
		t.Run(name, func(t *testing.T) {
			view := View{Group: "g", Version: 1, Epoch: 1, Nodes: []string{"a", "b", "c", "d"}, Voters: []Voter{{ID: 1}}, Quorum: 1, Timeout: time.Second}
			for _, addr := range view.Nodes[:3] {
				view.InSync = append(view.InSync, Member{Peer{addr, "first"}, addr})
			}
			view.Primary = view.InSync[0]
			controller, now := NewController(0, view.Voters[0]), 2*time.Second
			controller.Learn(0, view)
			for addr, r := range c.reports {
				r.View = view
				controller.Hear(now, addr, r)
			}
			next, changed := controller.Decide(now)
			require.Equal(t, c.want == "", controller.IsStranded(now))
			require.Equal(t, c.want != "", changed)
			if !changed && !controller.Force(now, &next) {
				require.Empty(t, c.forced)
				return
			}
			require.Equal(t, c.want+c.forced, next.Primary.Addr)
			require.Equal(t, view.Epoch+1, next.Epoch)
		})
	}
}

func TestAnEmptyPrimaryWaitsToHearOfFullerCopies(t *testing.T) {
	primary := Member{Peer{"a", "first"}, "a"}
	view := View{
		Group: "g", Version: 1, Epoch: 1, Primary: primary, InSync: []Member{primary},
		Nodes: []string{"a", "stale"}, Voters: []Voter{{ID: 1}}, Quorum: 1, Timeout: time.Second,
	}
	controller := NewController(0, view.Voters[0])
	controller.Learn(0, view)
	for _, now := range []Instant{0, view.Timeout, view.Timeout + 1} {
		controller.Hear(now, "a", Report{Peer: Peer{"a", "second"}, Facts: Facts{Priority: 1}, View: view})
		_, changed := controller.Decide(now)
		require.Equal(t, now > view.Timeout, changed, now)
	}
}
