package route

import (
	"context"

	"github.com/sorrel-db/sorrel/internal/cluster/topology"
)

// WhileInTerm returns a context for a talk with the primary of another shard, if one is named. It ends once that shard has failed,
// or either has left the epoch that it has in a table. A node that is frozen or cut off closes no connection,
// so without this the talk would hold its keys until a timeout, long after a successor could have been asked.
func (r *Router) WhileInTerm(ctx context.Context, t *Table, other string) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		_, _ = r.Await(ctx, func(now *Table) bool { // or the talk is over
			sh := now.State.Shard(other)
			return !isSameTerm(t.Shard, now.Shard) || other != "" && (!isSameTerm(t.State.Shard(other), sh) || now.State.HasFailed(sh))
		})
	}()
	return ctx, cancel
}

func isSameTerm(a, b *topology.Shard) bool {
	return a != nil && b != nil && a.ID() == b.ID() && a.View.Epoch == b.View.Epoch
}
