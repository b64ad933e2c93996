package bus

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
)

// Each end starts with the magic, whose last byte is the version. Then each sends a hello, the caller its pass, and the other its verdict.
const (
	magic      = "SRL\x01"
	redisMagic = "RCmb"
	tlsRecord  = 0x16
)

// A purpose is what a connection is for.
type purpose uint8

const (
	forControl purpose = iota
	forVisit           // control, as a guest if need be
	forMessages
	forStream
)

var (
	errRedis     = errors.New("it is a node of Redis or Valkey, which cannot share a cluster with Sorrel")
	errTLS       = errors.New("it speaks TLS, and tls-cluster is off here")
	errNotBus    = errors.New("it is not the bus of a Sorrel node of this version")
	errHungUp    = errors.New("it hung up without a word, as a node of Redis or Valkey does, or one with tls-cluster on")
	errStranger  = errors.New("the two nodes are of different clusters")
	errNoSecret  = errors.New("the proof of the cluster's secret is wrong")
	errOtherNode = errors.New("another node has that address now")
)

type hello struct {
	Name, Group, Nonce string
	// SeenAt is the receiver's address, as the sender has it.
	SeenAt  netip.Addr
	Purpose purpose `json:",omitempty"`
	Service string  `json:",omitempty"`
}

// A pass has a member's proof or a guest's login. A verdict is one too, with a proof or a refusal.
type pass struct {
	Proof          []byte `json:",omitempty"`
	User, Password []byte `json:",omitempty"`
	Refusal        string `json:",omitempty"`
}

// A handshake reads no byte past its own, so the connection can be handed on.
type handshake struct {
	conn        net.Conn
	self        Identity
	own, theirs hello
	buffer      bytes.Buffer
}

func addrOf(a net.Addr) netip.AddrPort {
	addr := a.(*net.TCPAddr).AddrPort()
	return netip.AddrPortFrom(addr.Addr().Unmap().WithZone(""), addr.Port())
}

func (h *handshake) send(prefix string, v any) error {
	body, err := json.Marshal(v)
	if err == nil {
		_, err = h.conn.Write(appendFrame([]byte(prefix), greetingFrame, body))
	}
	return err
}

func (h *handshake) receive(v any) error {
	kind, body, err := readFrame(h.conn, &h.buffer, maxGreeting)
	if err == nil && (kind != greetingFrame || json.Unmarshal(body, v) != nil) {
		return errMalformed
	}
	return err
}

func (h *handshake) sendHello(r route) error {
	h.own = hello{Name: h.self.Name, Group: h.self.Group, Nonce: rand.Text(), SeenAt: addrOf(h.conn.RemoteAddr()).Addr(), Purpose: r.purpose, Service: r.service}
	return h.send(magic, h.own)
}

func (h *handshake) receiveHello() error {
	var start [len(magic)]byte
	switch _, err := io.ReadFull(h.conn, start[:]); {
	case err != nil:
		return err
	case string(start[:]) == redisMagic:
		return errRedis
	case start[0] == tlsRecord:
		return errTLS
	case string(start[:]) != magic:
		return errNotBus
	}
	if err := h.receive(&h.theirs); err != nil {
		return err
	}
	if h.theirs.Purpose > forStream || h.theirs.SeenAt.Zone() != "" {
		return errMalformed
	}
	return nil
}

// proof covers both hellos and a role, so that it is of no use on another connection, or sent back.
func (h *handshake) proof(role string, caller, called hello) []byte {
	mac := hmac.New(sha256.New, []byte(h.self.Secret))
	_ = json.NewEncoder(mac).Encode([]any{role, caller, called}) // a hash takes anything
	return mac.Sum(nil)
}

func (h *handshake) caller() Caller {
	return Caller{Name: h.theirs.Name, Group: h.theirs.Group, Guest: h.theirs.Group != h.self.Group, IP: h.own.SeenAt, OwnIP: h.theirs.SeenAt}
}

// open is the calling end. It shows its login only on a visit, and not to whoever has taken a member's address.
func (h *handshake) open(r route, login Login) error {
	if err := h.sendHello(r); err != nil {
		return err
	}
	if err := h.receiveHello(); isHangUp(err) {
		return errHungUp
	} else if err != nil {
		return err
	}
	own, isGuest := pass{Proof: h.proof("caller", h.own, h.theirs)}, h.caller().Guest
	switch {
	case r.Name != "" && r.Name != h.theirs.Name:
		return errOtherNode
	case isGuest && r.purpose != forVisit:
		return errStranger
	case isGuest:
		own = pass{User: []byte(login.User), Password: []byte(login.Password)}
	}
	var verdict pass
	if err := h.send("", own); err != nil {
		return err
	}
	switch err := h.receive(&verdict); {
	case err != nil:
		return err
	case verdict.Refusal != "":
		return fmt.Errorf("it refused this node: %.200q", verdict.Refusal)
	case !isGuest && !hmac.Equal(verdict.Proof, h.proof("called", h.own, h.theirs)):
		return errNoSecret
	}
	return nil
}

// isHangUp reports whether the other end closed the connection, with or without reading what it was sent.
func isHangUp(err error) bool {
	failure, failed := errors.AsType[*net.OpError](err)
	return errors.Is(err, io.EOF) || failed && failure.Op == "read" && !failure.Timeout() && !errors.Is(err, net.ErrClosed)
}

// answer is the end that was called.
func (h *handshake) answer(admit func(Login, netip.AddrPort) error) error {
	var theirs, verdict pass
	if err := h.receiveHello(); err != nil {
		return err
	}
	if err := h.sendHello(route{}); err != nil {
		return err
	}
	if err := h.receive(&theirs); err != nil {
		return err
	}
	var refusal error
	switch isGuest := h.caller().Guest; {
	case isGuest && h.theirs.Purpose != forVisit:
		refusal = errStranger
	case isGuest:
		refusal = admit(Login{string(theirs.User), string(theirs.Password)}, addrOf(h.conn.RemoteAddr()))
	case !hmac.Equal(theirs.Proof, h.proof("caller", h.theirs, h.own)):
		refusal = errNoSecret
	default:
		verdict.Proof = h.proof("called", h.theirs, h.own)
	}
	if refusal != nil {
		verdict.Refusal = refusal.Error()
	}
	return errors.Join(refusal, h.send("", verdict))
}
