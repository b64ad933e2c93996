package dumpcmd

import (
	"strconv"

	"github.com/sorrel-db/sorrel/internal/cluster/route"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/rdb"
)

// An origin is what MIGRATE tells a Sorrel target of a key beyond its dump, in options at the end of RESTORE-ASKING.
// Redis refuses those, and is sent the key again without them.
type origin struct {
	token   keyspace.Token
	stamp   route.Stamp
	stamped bool
}

func (o origin) options() (args [][]byte) {
	if o.token != 0 {
		args = append(args, []byte("TOKEN"), strconv.AppendInt(nil, int64(o.token), 10))
	}
	if o.stamped {
		args = append(args, []byte("STAMP"), []byte(o.stamp.String()))
	}
	return args
}

// cutOrigin returns the options before an origin's.
func cutOrigin(options [][]byte) (rest [][]byte, o origin) {
	last := func(keyword string) []byte {
		if n := len(options); n >= 2 && command.Is(options[n-2], keyword) {
			return options[n-1]
		}
		return nil
	}
	if o.stamp, o.stamped = route.ParseStamp(string(last("STAMP"))); o.stamped {
		options = options[:len(options)-2]
	}
	if token, ok := rdb.ParseToken(last("TOKEN")); ok {
		o.token, options = keyspace.Token(token), options[:len(options)-2]
	}
	return options, o
}

func (r *restorer) restoreAsking() command.Spec {
	spec := r.restore()
	spec.Name, spec.Flags, spec.Run = "RESTORE-ASKING", spec.Flags|command.Asking, r.runAsking
	spec.Doc.Summary, spec.Doc.Since = "Does what RESTORE does, for MIGRATE, even in a slot that this node is still importing.", "3.0.0"
	return spec
}

func (r *restorer) runAsking(c *command.Call) error {
	options, from := cutOrigin(c.Args[4:])
	if router := c.Server.Cluster; router != nil && from.stamped && !c.Tx.Replays {
		if err := router.AdmitRestore(c.Keys[0].Slot(), from.stamp); err != nil {
			return err
		}
	}
	return r.run(c, options, from.token)
}
