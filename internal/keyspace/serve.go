package keyspace

// waiterCost is about what it costs to try a waiter and wake it, in bytes copied: a system call or two.
const waiterCost = 2 << 10

// serving is a transaction's duty to the waiters on its keys.
type serving struct {
	queues  []*queue
	stirred bool // a key has come, gone or changed in a way that a waiter may want
	served  []*Waiter
}

// Stir says that a change within a value may be what a waiter wants. A key's coming or going needs no such word.
func (tx *Tx) Stir() { tx.stirred = true }

// findQueues lists the queues on the transaction's keys, which it holds, and
// returns the keys that their waiters may use and that it does not hold.
func (tx *Tx) findQueues() (more []Key) {
	tx.queues = tx.queues[:0]
	var wanted map[position]bool
	for _, k := range tx.Keys {
		tx.visit(k.position().shard())
		for _, q := range tx.ks.shards[k.position().shard()].waiting[k.position()] {
			tx.queues = append(tx.queues, q)
			for pos := range q.others {
				if wanted == nil {
					wanted = map[position]bool{}
				}
				wanted[pos] = true
			}
		}
		tx.depart()
	}
	if wanted == nil {
		return nil
	}
	for _, k := range tx.Keys {
		delete(wanted, k.position())
	}
	for pos := range wanted {
		more = append(more, Key{id: uint64(pos)}) // locks and pins need no name
	}
	return more
}

// stirAll is for a transaction that holds every shard and has changed whole databases.
func (tx *Tx) stirAll() {
	tx.stirred = true
	for i := range tx.ks.shards {
		for _, queues := range tx.ks.shards[i].waiting {
			tx.queues = append(tx.queues, queues...)
		}
	}
}

// serveWaiters goes on for as long as serving one may have made another ready.
func (tx *Tx) serveWaiters() {
	for tx.stirred {
		tx.stirred = false
		for _, q := range tx.queues {
			tx.serveQueue(q)
		}
	}
	clear(tx.queues)
	tx.queues = tx.queues[:0]
}

func (tx *Tx) serveQueue(q *queue) {
	shard := q.key.position().shard()
	for p := (*place)(nil); ; {
		exists := tx.find(q.key).exists()
		tx.visit(shard)
		if p == nil {
			p = q.first
		} else {
			p = p.next
		}
		done := p == nil || !exists && q.serveMissing == 0
		tx.depart()
		if done {
			tx.forget()
			return
		}
		if w := p.waiter; (exists || w.ServeMissing) && w.claim() && tx.serve(w, p.key) {
			tx.visit(shard)
			tx.ks.shards[shard].leave(p)
			tx.depart()
		}
	}
}

func (tx *Tx) serve(w *Waiter, key int) bool {
	tx.DB, tx.Args = w.DB, w.Args
	tx.forget()
	tx.Spend(waiterCost)
	ended := w.Serve(tx, key)
	tx.finishCommand()
	if !ended {
		w.unclaim()
		return false
	}
	w.Needs = tx.effects.needs
	w.state.Store(served)
	tx.served = append(tx.served, w)
	return true
}

func (tx *Tx) wakeServed() {
	for _, w := range tx.served {
		w.Wake()
	}
	clear(tx.served)
	tx.served = tx.served[:0]
}
