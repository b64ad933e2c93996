package keyspace

import "slices"

// waiterCost is about what it costs to try a waiter and wake it, in bytes copied: a system call or two.
const waiterCost = 2 << 10

// serving is a transaction's duty to the waiters on its keys.
type serving struct {
	queues  []*queue
	stirred bool // a key has come, gone or changed in a way that a waiter may want
	served  []*Waiter
	// lineHeld says that the waiter which was just tried called HoldLine.
	lineHeld bool
}

// Stir says that a change within a value may be what a waiter wants. A key's coming or going needs no such word.
func (tx *Tx) Stir() { tx.stirred = true }

// findQueues lists the queues on the transaction's keys, which it holds, and counts the other keys that their waiters may use.
func (tx *Tx) findQueues() (others int) {
	tx.queues = tx.queues[:0]
	listed := map[position]bool{} // a request may repeat a key any number of times
	for _, k := range tx.Keys {
		if before := len(tx.queues); before == 0 || !listed[k.position()] {
			if others += tx.addQueues(k); len(tx.queues) > before {
				listed[k.position()] = true
			}
		}
	}
	return others
}

func (tx *Tx) addQueues(k Key) (others int) {
	tx.visit(k.position().shard())
	for _, q := range tx.ks.shards[k.position().shard()].waiting[k.position()] {
		tx.queues = append(tx.queues, q)
		others += len(q.others)
	}
	tx.depart()
	return others
}

// addWaiterKeys adds to the transaction's keys those that the waiters in its queues may use, and reports whether any were new.
func (tx *Tx) addWaiterKeys() bool {
	wanted := map[position]bool{}
	for _, q := range tx.queues {
		tx.visit(q.key.position().shard())
		for pos := range q.others {
			wanted[pos] = true
		}
		tx.depart()
	}
	for i := 0; i < len(tx.Keys) && len(wanted) > 0; i++ {
		delete(wanted, tx.Keys[i].position())
	}
	tx.Keys = slices.Clip(tx.Keys)
	for pos := range wanted {
		tx.Keys = append(tx.Keys, Key{id: uint64(pos)}) // locks and pins need no name
	}
	return len(wanted) > 0
}

// stirAll is for a transaction that holds every shard and has changed whole databases.
func (tx *Tx) stirAll() {
	if tx.stirred = true; !tx.Open {
		tx.findAllQueues()
	}
}

func (tx *Tx) findAllQueues() {
	tx.queues = tx.queues[:0]
	for i := range tx.ks.shards {
		tx.visit(i)
		if waiting := tx.ks.shards[i].waiting; len(waiting) > 0 {
			for _, queues := range waiting {
				tx.queues = append(tx.queues, queues...)
			}
		}
		tx.depart()
	}
}

// serveWaiters goes on for as long as serving one may have made another ready.
func (tx *Tx) serveWaiters() {
	switch {
	case !tx.Open || !tx.stirred:
	case tx.holdsAll:
		tx.findAllQueues()
	default:
		tx.findQueues()
	}
	for tx.stirred {
		tx.stirred = false
		for i := 0; i < len(tx.queues); i++ { //nolint:intrange // serving may add queues
			tx.serveQueue(tx.queues[i])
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
		done := p == nil || !exists && q.serveMissing == 0 || tx.lineHeld && q.line != NoLine
		tx.depart()
		if tx.lineHeld = false; done {
			tx.forget()
			return
		}
		if w := p.waiter; (exists || w.ServeMissing) && tx.serve(w, p.key) {
			tx.visit(shard)
			tx.ks.shards[shard].leave(p)
			tx.depart()
		}
	}
}

func (tx *Tx) serve(w *Waiter, key int) bool {
	others := w.Keys[w.Watched:]
	if tx.Open {
		tx.Claim(others)
	}
	if !w.claim() {
		return false
	}
	client := tx.Client
	tx.DB, tx.Args, tx.Client = w.DB, w.Args, w.Client
	tx.forget()
	tx.Spend(waiterCost)
	ended := w.Serve(tx, key)
	tx.commit()
	tx.Client = client
	if !ended {
		w.unclaim()
		return false
	}
	if tx.Open {
		for _, k := range others {
			tx.addQueues(k)
		}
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
