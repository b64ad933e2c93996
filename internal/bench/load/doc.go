// Package load sends a server pipelined commands and checks every byte of its
// replies, for less CPU than the server spends. It runs on Linux only.
//
// One thread drives all connections through epoll. A [Workload] is compiled once
// into the bytes of a whole batch, which all connections share: sending a batch
// only overwrites the key numbers, eight bytes each. Replies are not parsed, but
// compared as they arrive with what those keys must give. So a connection owns
// nothing but its key numbers and two cursors, and a run allocates nothing.
//
// Each connection has its own share of the keys, so that its replies, such as
// that to taking a lock, do not depend on what the others are doing.
package load
