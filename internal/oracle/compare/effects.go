package compare

import (
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/sorrel-db/sorrel/internal/resptest"
)

// endChannel gets a message after each request, which parts its notifications from the next one's.
const endChannel = "__end__"

// DataGroups returns the groups whose commands' effects can be compared.
func DataGroups() []string {
	return []string{"bitmap", "generic", "geo", "hash", "hyperloglog", "list", "set", "sorted-set", "stream", "string"}
}

// replayEffects is replay for what others can tell of each request: whether it
// fails a transaction that watches one of its keys, and the notifications, in order.
func (p Pair) replayEffects(requests []Request) (*Difference, error) {
	want, err := effectsOn(p.Reference, p.Protocol, requests)
	if err != nil {
		return nil, fmt.Errorf("reference server: %w", err)
	}
	got, lost := effectsOn(p.Tested, p.Protocol, requests)
	for i := range requests {
		diff := &Difference{Protocol: p.Protocol, Requests: requests[:i+1], Want: want[i]}
		if i == len(got) {
			diff.Lost = lost
			return diff, nil
		}
		if diff.Got = got[i]; !diff.Want.Equal(diff.Got) {
			return diff, nil
		}
	}
	return nil, nil
}

// effectsOn describes each request's effects as a list. On an error it also returns those that it has.
func effectsOn(addr string, protocol int, requests []Request) (effects []resptest.Reply, err error) {
	conn, err := Connect(addr, protocol)
	if err != nil {
		return nil, err
	}
	defer conn.Close() //nolint:errcheck // every reply has been read, or no longer matters
	subscriber, err := subscribeToAll(addr)
	if err != nil {
		return nil, err
	}
	defer subscriber.Close() //nolint:errcheck // as above

	const sentForEach, replyAt, execAt = 6, 1, 3
	for batch := range slices.Chunk(requests, batchSize) {
		var sent []Request
		for _, r := range batch {
			sent = append(sent, Request{"WATCH", watchedBy(r)}, r, Request{"MULTI"}, Request{"EXEC"},
				settling(r), Request{"PUBLISH", endChannel, ""})
		}
		replies, err := conn.Pipeline(sent)
		if err != nil {
			return effects, err
		}
		for i, r := range batch {
			reply, exec := replies[i*sentForEach+replyAt], replies[i*sentForEach+execAt]
			effect := resptest.Reply{Kind: resptest.Array}
			// Redis hides from WATCH what a PFADD changed before it met damage.
			if !strings.HasPrefix(reply.Text, "INVALIDOBJ") {
				effect.Elems = []resptest.Reply{{Kind: resptest.Bulk, Text: fmt.Sprintf("EXEC after WATCH %s: %v", watchedBy(r), exec)}}
			}
			if effect.Elems, err = appendNotifications(effect.Elems, subscriber, r); err != nil {
				return effects, err
			}
			effects = append(effects, effect)
		}
	}
	return effects, nil
}

// settling returns what makes Redis remove the keys that a request may have stored already expired.
// Until it does, it would announce the deletion of one that a store replaces by nothing.
func settling(request Request) Request {
	if strings.EqualFold(request[0], "MSETEX") {
		return append(Request{"EXISTS"}, request...)
	}
	return Request{"PING"}
}

func subscribeToAll(addr string) (*resptest.Conn, error) {
	conn, err := resptest.Dial("tcp", addr)
	if err != nil {
		return nil, err
	}
	replies, err := conn.Pipeline([]Request{{"CONFIG", "SET", "notify-keyspace-events", "AnocmKESTIV"}, {"PSUBSCRIBE", "*"}})
	if err == nil && (replies[0].Kind == resptest.Error || replies[1].Kind == resptest.Error) {
		err = fmt.Errorf("subscribing: %v", replies)
	}
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// watchedBy picks one of the keys that a request names. It depends on nothing else, so that an episode can be shrunk.
func watchedBy(request Request) string {
	known := keys()
	named := slices.DeleteFunc(slices.Clone(request[1:]), func(word string) bool { return !slices.Contains(known, word) })
	if len(named) == 0 {
		return keyOf(request)
	}
	return named[int(crc32.ChecksumIEEE([]byte(strings.Join(request, " ")))>>1)%len(named)]
}

// appendNotifications reads up to the end of a request's.
func appendNotifications(list []resptest.Reply, subscriber *resptest.Conn, request Request) ([]resptest.Reply, error) {
	for {
		channel, payload, err := subscriber.ReceiveMatch()
		if err != nil {
			return nil, err
		}
		if channel == endChannel {
			return list, nil
		}
		if !varies(request, channel, payload) {
			list = append(list, resptest.Reply{Kind: resptest.Bulk, Text: channel + " " + payload})
		}
	}
}

// varies picks out the notifications that only recorded tests can check. When Redis notices that a key
// has expired is a matter of chance, and so are the elements, and hence the keys, that a sort comes to.
func varies(request Request, channel, payload string) bool {
	is := func(event string) bool {
		return strings.HasPrefix(channel, "__keyspace@") && payload == event ||
			strings.HasPrefix(channel, "__keyevent@") && strings.HasSuffix(channel, ":"+event)
	}
	return is("expired") || is("keymiss") && strings.HasPrefix(strings.ToUpper(request[0]), "SORT")
}
