package keyspace

// An Impatient [Host] may withdraw a transaction that is waiting for a job, and so holds nothing.
type Impatient interface {
	// Withdrawal returns a channel that is closed when the wait is to end, or nil if it must not.
	Withdrawal() <-chan struct{}
}

// Withdrawn is what such a wait panics with, which spares every Begin a result to check. [Tx.Abandon] must follow.
type Withdrawn struct{}

// await blocks, off the event loop, until a job has ended.
func (tx *Tx) await(j *job) {
	tx.Host.Leave()
	var withdrawal <-chan struct{}
	if host, ok := tx.Host.(Impatient); ok {
		withdrawal = host.Withdrawal()
	}
	select {
	case <-j.done:
		tx.ks.Tick()
	case <-withdrawal:
		tx.Request, tx.shards, tx.queues = Request{}, tx.shards[:0], tx.queues[:0]
		panic(Withdrawn{})
	}
}
