//go:build linux

package bench

import (
	"slices"
	"strings"

	"github.com/sorrel-db/sorrel/internal/command"
)

func drillSets(registry *command.Registry) []drillSet {
	return slices.Concat(
		stringDrills(), keyDrills(), listDrills(), hashDrills(), setDrills(), sortedSetDrills(),
		geoDrills(), streamDrills(), sketchDrills(), serverDrills(registry),
	)
}

// untimed gives the reason for each command that has no drill. A container stands for its subcommands.
func untimed() map[string]string {
	reasons := map[string]string{}
	for reason, names := range map[string][]string{
		"the recipes suite times it, and no peer has it": {
			"CL.THROTTLE", "DELAY.ADD", "DELAY.TAKE", "LOCK.ACQUIRE", "LOCK.RELEASE", "WINDOW.HIT",
		},
		"it works in the background or on disk, as in the bgsave, loading and persistence suites": {
			"BGSAVE", "BGREWRITEAOF", "SAVE",
		},
		"it starts or steers replication, as in the replication and failover suites": {
			"PSYNC", "SYNC", "REPLCONF", "REPLICAOF", "SLAVEOF", "FAILOVER", "SENTINEL.ORDER", "SENTINEL.RELEASE",
		},
		"it needs a cluster or a second server":         {"CLUSTER", "ASKING", "READONLY", "READWRITE", "MIGRATE", "RESTORE-ASKING", "TRIMSLOTS"},
		"it reads or writes a file of settings":         {"ACL LOAD", "ACL SAVE", "CONFIG REWRITE"},
		"it ends the connection's ordinary use":         {"QUIT", "SHUTDOWN", "MONITOR"},
		"it is an error unless a script is running":     {"SCRIPT KILL", "FUNCTION KILL"},
		"it is refused, since Sorrel has no modules":    {"MODULE LOAD", "MODULE LOADEX", "MODULE UNLOAD"},
		"Redis refuses it in a pipeline":                {"SCRIPT DEBUG"},
		"it is for testing servers, and off by default": {"DEBUG"},
	} {
		for _, name := range names {
			reasons[name] = reason
		}
	}
	return reasons
}

func isExcused(spec *command.Spec) bool {
	container, _, _ := strings.Cut(spec.Title(), " ")
	reasons := untimed()
	return reasons[spec.Title()] != "" || reasons[container] != ""
}

// wholeValueDrills are those of keys whose cost depends on what the key holds.
func wholeValueDrills(kind string) []drill {
	return []drill{
		do("COPY {k} {new}").undo("DEL {new}").linear().as(kind),
		do("DEL {new}").prepare("COPY {k} {new}").linear().as(kind),
		do("UNLINK {new}").prepare("COPY {k} {new}").linear().as(kind),
		do("DUMP {k}").as(kind),
		do("RESTORE {new} 0 {it}").given("DUMP {k}").undo("DEL {new}").as(kind),
		do("RENAME {k} {new} ; RENAME {new} {k}").as(kind),
		do("MEMORY USAGE {k}").as(kind),
	}
}

func stringFixture() fixture { return fixture{add: "MSET ( {k} {v} )", scalar: true} }

func stringDrills() []drillSet {
	return []drillSet{
		{stringFixture(), append(wholeValueDrills("string"),
			do("GET {k}"),
			do("GET {new}").idle().small().as("missing"),
			do("MGET ( {k} )"),
			do("STRLEN {k}"),
			do("GETRANGE {k} 2 -2"),
			do("SUBSTR {k} 2 11"),
			do("DIGEST {k}").linear(),
			do("SET {k} {v}"),
			do("SET {new} {v} NX PX 3600000").undo("DEL {new}").as("NX PX"),
			do("SET {k} {v} XX GET KEEPTTL").as("GET"),
			do("SET {k} {v} IFEQ {v}").as("IFEQ"),
			do("SETNX {new} {v}").undo("DEL {new}"),
			do("SETEX {k} 3600 {v}"),
			do("PSETEX {k} 3600000 {v}"),
			do("GETSET {k} {v}"),
			do("GETEX {k} EX 3600"),
			do("GETDEL {k}").undo("SET {k} {v}"),
			do("DELEX {k} IFEQ {v}").undo("SET {k} {v}"),
			do("MSET ( {k} {v} )"),
			do("MSETNX ( {new} {v} )").undo("DEL ( {new} )"),
			do("MSETEX {#} ( {k} {v} ) EX 3600"),
			do("APPEND {k} 0123456789"),
			do("SETRANGE {k} 3 0123456789"),
			do("LCS {k} other").given("SET other thequickbrownfoxjumpsoverthelazydog").linear(),
			do("LCS {k} other IDX WITHMATCHLEN").given("SET other thequickbrownfoxjumpsoverthelazydog").linear().as("IDX"),

			do("GETBIT {k} 1"),
			do("SETBIT {k} 0 1 ; SETBIT {k} 0 0"),
			do("BITCOUNT {k}").linear(),
			do("BITCOUNT {k} 3 -3 BIT").linear().as("BIT"),
			do("BITFIELD_RO {k} ( GET u8 8 )"),
			do("BITFIELD {k} ( INCRBY u16 3 1 )"),
			do("BITOP AND {dst} {k} {k}").linear().as("AND"),
			do("BITOP XOR {dst} ( {k} ) {k}").linear().as("XOR"),
			do("BITOP NOT {dst} {k}").linear().as("NOT"),
		)},
		{fixture{add: "MSET ( {k} {v} ) ; ( BITOP XOR {k} {k} {k} ; APPEND {k} x ; )", scalar: true}, []drill{
			do("BITPOS {k} 1").linear(),
		}},
		{fixture{add: "MSET ( {k} 1000 )", scalar: true}, []drill{
			do("INCR {k}").small(),
			do("DECR {k}").small(),
			do("INCRBY {k} 17").small(),
			do("DECRBY {k} 17").small(),
			do("INCRBYFLOAT {k} 0.37").small(),
			do("INCREX {k} BYINT 2 EX 3600").small(),
		}},
	}
}

func keyDrills() []drillSet {
	const refill = "MSET ( {k} {v} )"
	return []drillSet{
		{stringFixture(), []drill{
			do("EXISTS ( {k} )").small(),
			do("TOUCH ( {k} )").small(),
			do("TYPE {k}").small(),
			do("RANDOMKEY").small(),
			do("DBSIZE").small(),
			do("KEYS {k}*").linear().small(),
			do("KEYS *").small().as("all"),
			do("SCAN 0 COUNT {#}0").small(),
			do("SCAN 0 MATCH *7 COUNT {#}0 TYPE string").small().as("MATCH"),
			do("OBJECT ENCODING {k}").small(),
			do("OBJECT REFCOUNT {k}").small(),
			do("OBJECT IDLETIME {k}").idle().small(),
			do("OBJECT FREQ {k}").given("CONFIG SET maxmemory-policy allkeys-lfu").idle().small(),
			do("DEL ( {k} )").undo(refill).small(),
			do("UNLINK ( {k} )").undo(refill).small(),
			do("DELMATCH {k}*").undo(refill).linear().small(),
			do("RENAMENX {k} {new}").undo("RENAME {new} {k}").small(),
			do("MOVE {k} 1").undo("SELECT 1 ; MOVE {k} 0 ; SELECT 0").small(),
			do("EXPIRE {k} 3600").undo("PERSIST {k}").small(),
			// There are too few large strings for a batch of such quick requests, unless each undoes itself.
			do("SELECT 0 ; MOVE {k} 1 ; SELECT 1 ; MOVE {k} 0"),
			do("EXPIRE {k} 3600 ; PERSIST {k}"),
			do("SWAPDB 0 1").idle().small(),
		}},
		{fixture{add: "( SET {k} {v} EX 3600 ; )", scalar: true}, []drill{
			do("TTL {k}").small(),
			do("PTTL {k}").small(),
			do("EXPIRETIME {k}").small(),
			do("PEXPIRETIME {k}").small(),
			do("PEXPIRE {k} 3600000").small(),
			do("EXPIREAT {k} 9000000000").small(),
			do("PEXPIREAT {k} 9000000000000").small(),
			do("PERSIST {k}").undo("EXPIRE {k} 3600").small(),
		}},
	}
}

// sketchDrills are those of HyperLogLogs and Bloom filters.
func sketchDrills() []drillSet {
	return []drillSet{
		{fixture{add: "PFADD {k} ( {m} ) ; PFADD {k}:b ( {new} )"}, []drill{
			do("PFCOUNT {k}"),
			do("PFCOUNT {k} {k}:b").as("two"),
			do("PFADD {k} ( {m} )").idle().as("known"),
			do("PFADD {new} ( {m} )").undo("DEL {new}").small().as("new"),
			do("PFADD {k} {u}").idle(),
			do("PFMERGE {dst} {k} {k}:b"),
			do("PFDEBUG GETREG {k}").idle(),
		}},
		{fixture{}, []drill{
			do("BF.RESERVE {new} 0.01 1000").undo("DEL {new}").small(),
			do("BF.ADD filter {u}").given("BF.RESERVE filter 0.01 1000000").idle().small(),
			do("BF.MADD filter ( {u} )").given("BF.RESERVE filter 0.01 1000000").idle().small(),
			do("BF.INSERT filter CAPACITY 1000000 ITEMS ( {u} )").idle().small(),
			do("BF.EXISTS filter {u}").given("BF.ADD filter a").idle().small(),
			do("BF.MEXISTS filter ( {u} )").given("BF.ADD filter a").idle().small(),
			do("BF.CARD filter").given("BF.ADD filter a").small(),
			do("BF.INFO filter").given("BF.ADD filter a").small(),
			do("BF.SCANDUMP filter 1").given("BF.RESERVE filter 0.01 {size}").linear(),
			do("BF.LOADCHUNK {new} 1 {it}").given("BF.ADD filter a ; BF.SCANDUMP filter 0").undo("DEL {new}").small(),
		}},
	}
}
