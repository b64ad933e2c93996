package dumpcmd

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
)

// A transfer is the keys' part of one MIGRATE.
type transfer struct {
	*command.Call
	migrateOptions
	to     *target
	dumper dumper
	from   origin // without a token
}

// run deletes only the keys that the target has acknowledged, and returns the first error.
func (t *transfer) run(keys []keyspace.Key) error {
	router := t.Server.Cluster
	if router != nil {
		t.from.stamp, t.from.stamped = router.Stamp(keys[0].Slot())
	}
	again, failure := t.round(keys, true)
	if len(again) > 0 && t.to.broken == nil {
		_, err := t.round(again, false)
		failure = cmp.Or(failure, err)
	}
	if router != nil && t.to.inDoubt && !t.copy {
		router.Doubt(keys[0].Slot())
	}
	return failure
}

// round sends keys, and returns those whose origin the target would not take.
func (t *transfer) round(keys []keyspace.Key, withOrigin bool) (again []keyspace.Key, failure error) {
	hasOrigin := make([]bool, len(keys))
	for i, key := range keys {
		var from origin
		if withOrigin {
			from = origin{t.Tx.Token(key), t.from.stamp, t.from.stamped}
		}
		if hasOrigin[i], failure = from != (origin{}), t.send(key, from); failure != nil {
			keys = keys[:i]
			break
		}
	}
	for i, key := range keys {
		switch err := t.to.receive(); {
		case err == nil && !t.copy:
			t.Tx.Delete(key)
		case err != nil && hasOrigin[i] && isNotUnderstood(err):
			again = append(again, key)
		default:
			failure = cmp.Or(failure, err)
		}
	}
	return again, failure
}

func (t *transfer) send(key keyspace.Key, from origin) error {
	payload, err := t.dumper.payload(t.Call, key)
	if err != nil {
		return err
	}
	ttl := int64(0)
	if expiry, _ := t.Tx.Expiry(key); expiry.IsDeadline() {
		ttl = max(1, expiry.Time().Sub(t.Tx.Now()).Milliseconds())
	}
	name, args := "RESTORE", [][]byte{key.Name, strconv.AppendInt(nil, ttl, 10), payload}
	if t.replace {
		args = append(args, []byte("REPLACE"))
	}
	if t.Server.Cluster != nil || from != (origin{}) {
		name = "RESTORE-ASKING"
	}
	t.to.send(name, append(args, from.options()...)...)
	return nil
}

func isNotUnderstood(err error) bool {
	reply := strings.TrimPrefix(err.Error(), targetRefused)
	return reply == command.ErrSyntax.Error() || strings.HasPrefix(reply, "ERR unknown command") || strings.HasPrefix(reply, "NOPERM")
}
