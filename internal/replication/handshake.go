package replication

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/sorrel-db/sorrel/internal/hexid"
)

// BootIDOption is the word of REPLCONF with which a replica tells its boot ID.
const BootIDOption = "sorrel-boot-id"

// valkeyVersion tells Valkey which of its snapshots Sorrel reads. Without it, Valkey refuses to send fields with deadlines.
const valkeyVersion = "9.1.0"

// handshake returns the place from which the primary will stream, and whether a snapshot comes first.
func (l *link) handshake() (at place, isFull bool, err error) {
	if err := l.greet(); err != nil {
		return place{}, false, err
	}
	own, request := l.node.request()
	if err := l.send(request...); err != nil {
		return place{}, false, err
	}
	answer, err := l.readLine()
	if err != nil {
		return place{}, false, err
	}
	at, isFull, ok := parseSyncAnswer(answer, own)
	if !ok {
		return place{}, false, fmt.Errorf("the primary answered PSYNC with %.200q", answer)
	}
	return at, isFull, nil
}

// parseSyncAnswer reads the answer to a replica that is at its own place, which may be none.
func parseSyncAnswer(answer string, own place) (at place, isFull, ok bool) {
	switch words := strings.Split(answer, " "); {
	case words[0] == "+FULLRESYNC" && len(words) == 3:
		at, ok = parsePlace(words[1], words[2])
		return at, true, ok
	case words[0] != "+CONTINUE" || own.id == "":
	case len(words) == 1:
		return own, false, true
	case len(words) == 2:
		return place{words[1], own.offset}, false, hexid.IsValid(words[1])
	}
	return place{}, false, false
}

func (l *link) greet() error {
	all := l.node.Config.Current()
	cfg, port := &all.Replication, all.Port
	if cfg.TLS && all.TLS.Port != 0 {
		port = all.TLS.Port
	}
	var requests [][]string
	switch {
	case cfg.Password != "" && cfg.User != "":
		requests = append(requests, []string{"AUTH", cfg.User, cfg.Password})
	case cfg.Password != "":
		requests = append(requests, []string{"AUTH", cfg.Password})
	}
	if cfg.AnnounceHost != "" {
		requests = append(requests, []string{"REPLCONF", "ip-address", cfg.AnnounceHost})
	}
	requests = append(requests,
		[]string{"REPLCONF", "listening-port", strconv.Itoa(cmp.Or(cfg.AnnouncePort, port))},
		[]string{"REPLCONF", "capa", "eof", "capa", "psync2"},
		[]string{"REPLCONF", "version", valkeyVersion},
		[]string{"REPLCONF", BootIDOption, l.node.BootID},
	)
	if ticket := l.node.ticket(); ticket != "" {
		requests = append(requests, []string{"REPLCONF", TicketOption, ticket})
	}
	for _, request := range requests {
		if err := l.send(request...); err != nil {
			return err
		}
	}
	// A primary may not know an option. If it refuses the client, it says so again to PSYNC.
	for _, request := range requests {
		answer, err := l.readLine()
		if err != nil {
			return err
		}
		if (request[0] == "AUTH" || request[1] == TicketOption) && answer != "+OK" || strings.HasPrefix(answer, "-DENIED") {
			return fmt.Errorf("the primary answered %s with %.200q", request[0], answer)
		}
	}
	return nil
}

// readLine skips the empty lines by which a primary shows that it is alive.
func (l *link) readLine() (string, error) {
	for {
		line, err := l.in.ReadSlice('\n')
		if err != nil {
			return "", fmt.Errorf("reading the primary's answer: %w", err)
		}
		if text := strings.TrimRight(string(line), "\r\n"); text != "" {
			return text, nil
		}
	}
}

// request returns the node's place, if it has one, and the PSYNC that asks for what follows.
func (n *Node) request() (own place, words []string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.backlog == nil {
		return place{}, []string{"PSYNC", "?", "-1"}
	}
	own = place{n.history.id, n.offset()}
	words = []string{"PSYNC", own.id, strconv.FormatInt(own.offset+1, 10)}
	if n.failover != nil {
		words = append(words, "FAILOVER")
	}
	return own, words
}

// continueAs takes on the ID of a primary that has been promoted since. The node's own replicas come back to hear of it.
func (n *Node) continueAs(id string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.Log.Info("Resuming from the primary's backlog", "offset", n.offset())
	if id != n.history.id {
		n.history = n.history.fork(id, n.offset())
		n.dropReplicas()
	}
}
