//go:build linux

package bench

import "github.com/sorrel-db/sorrel/internal/command"

// serverDrills are those that need no data, or a few strings.
func serverDrills(registry *command.Registry) []drillSet {
	drills := append(connectionDrills(), adminDrills()...)
	for spec := range registry.Each() {
		if spec.Name == "HELP" && !isExcused(spec) {
			drills = append(drills, do(spec.Title()))
		}
	}
	for i := range drills {
		drills[i].onlySmall = true
	}
	return []drillSet{
		{fixture{scalar: true}, append(drills, messageDrills()...)},
		{stringFixture(), scriptDrills()},
	}
}

func connectionDrills() []drill {
	return []drill{
		do("PING"),
		do("SELECT 1"),
		do("HELLO 2"),
		do("RESET"),
		do("AUTH user secret").given("ACL SETUSER user on >secret +@all"),
		do("CLIENT ID"),
		do("CLIENT INFO"),
		do("CLIENT LIST"),
		do("CLIENT SETNAME {k}"),
		do("CLIENT GETNAME").given("CLIENT SETNAME name"),
		do("CLIENT SETINFO LIB-NAME {k}"),
		do("CLIENT NO-EVICT on"),
		do("CLIENT NO-TOUCH on"),
		do("CLIENT REPLY ON"),
		do("CLIENT KILL ID 999999").idle(),
		do("CLIENT UNBLOCK 999999").idle(),
		do("CLIENT PAUSE 1000 WRITE ; CLIENT UNPAUSE"),
		do("CLIENT TRACKING on ; CLIENT TRACKING off"),
		do("CLIENT TRACKING on BCAST ( PREFIX {k} ) ; CLIENT TRACKING off").as("BCAST"),
		do("CLIENT CACHING yes").given("CLIENT TRACKING on OPTIN"),
		do("CLIENT TRACKINGINFO").given("CLIENT TRACKING on"),
		do("CLIENT GETREDIR").idle(),
		do("WAIT 0 0").idle(),
		do("WAITAOF 0 0 0").idle(),
	}
}

func adminDrills() []drill {
	const (
		addUser = "ACL SETUSER {k} on >secret ~app:* +@read +set"
		user    = "ACL SETUSER user on >secret ~app:* +@read +set"
		slowLog = "CONFIG SET slowlog-log-slower-than 0 ; PING ; PING ; PING ; CONFIG SET slowlog-log-slower-than -1"
		spike   = "CONFIG SET latency-monitor-threshold 1 ; EVAL 'for i = 1, 3e6 do end' 0 ; CONFIG SET latency-monitor-threshold 1000"
		hotKeys = "HOTKEYS START METRICS 2 CPU NET"
	)
	return []drill{
		do("ACL CAT"),
		do("ACL CAT read").as("category"),
		do("ACL WHOAMI"),
		do("ACL GENPASS"),
		do("ACL USERS").given(user),
		do("ACL LIST").given(user),
		do("ACL GETUSER user").given(user),
		do("ACL DRYRUN user GET app:1").given(user),
		do("ACL LOG").idle(),
		do(addUser).undo("ACL DELUSER {k}"),
		do("ACL DELUSER {k}").prepare(addUser),
		do("COMMAND"),
		do("COMMAND COUNT"),
		do("COMMAND LIST"),
		do("COMMAND DOCS"),
		do("COMMAND DOCS set").as("one"),
		do("COMMAND INFO ( set )"),
		do("COMMAND GETKEYS MSET ( {k} {v} )"),
		do("COMMAND GETKEYSANDFLAGS MSET ( {k} {v} )"),
		do("CONFIG GET maxmemory"),
		do("CONFIG GET *").as("all"),
		do("CONFIG SET slowlog-max-len {u}"),
		do("CONFIG RESETSTAT"),
		do("INFO"),
		do("INFO everything").as("everything"),
		do("INFO replication").as("section"),
		do("TIME"),
		do("ROLE"),
		do("LASTSAVE"),
		do("LOLWUT"),
		do("PFSELFTEST"),
		do("MODULE LIST").idle(),
		do("MEMORY STATS"),
		do("MEMORY DOCTOR"),
		do("MEMORY MALLOC-STATS"),
		do("MEMORY PURGE"),
		do("MSET ( {k} {v} ) ; FLUSHDB").idle(),
		do("MSET ( {k} {v} ) ; FLUSHALL").idle(),
		do("SLOWLOG GET").given(slowLog),
		do("SLOWLOG LEN").given(slowLog),
		do("SLOWLOG RESET"),
		do("LATENCY LATEST").given(spike),
		do("LATENCY HISTORY command").given(spike),
		do("LATENCY GRAPH command").given(spike),
		do("LATENCY DOCTOR").given(spike),
		do("LATENCY HISTOGRAM ping").given("PING"),
		do("LATENCY RESET").idle(),
		do(hotKeys + " ; HOTKEYS STOP ; HOTKEYS RESET"),
		do("HOTKEYS GET").given(hotKeys + " ; SET a b ; HOTKEYS STOP"),
		do("LOCK.EXTEND lock owner 3600000").given("LOCK.ACQUIRE lock owner 3600000"),
	}
}

func messageDrills() []drill {
	// In RESP3 a subscriber may send any command, so one connection can play both parts.
	const (
		subscribed      = "HELLO 3 ; SUBSCRIBE news ( {k} )"
		shardSubscribed = "HELLO 3 ; SSUBSCRIBE news ( {k} )"
		patterned       = "HELLO 3 ; PSUBSCRIBE n* ( {k}* )"
	)
	return []drill{
		do("ECHO {v}"),
		do("PUBLISH news {v}").given(subscribed),
		do("PUBLISH news {v}").given(patterned).small().as("pattern"),
		do("SPUBLISH news {v}").given(shardSubscribed),
		do("SUBSCRIBE ( {k} )").undo("UNSUBSCRIBE ( {k} )").small(),
		do("UNSUBSCRIBE ( {k} )").prepare("SUBSCRIBE ( {k} )").small(),
		do("PSUBSCRIBE ( {k}* )").undo("PUNSUBSCRIBE ( {k}* )").small(),
		do("PUNSUBSCRIBE ( {k}* )").prepare("PSUBSCRIBE ( {k}* )").small(),
		do("SSUBSCRIBE ( {k} )").undo("SUNSUBSCRIBE ( {k} )").small(),
		do("SUNSUBSCRIBE ( {k} )").prepare("SSUBSCRIBE ( {k} )").small(),
		do("PUBSUB CHANNELS").given(subscribed).small(),
		do("PUBSUB NUMSUB ( news )").given(subscribed).small(),
		do("PUBSUB NUMPAT").given(patterned).small(),
		do("PUBSUB SHARDCHANNELS").given(shardSubscribed).small(),
		do("PUBSUB SHARDNUMSUB ( news )").given(shardSubscribed).small(),
	}
}

// scriptDrills are those of scripts and transactions.
func scriptDrills() []drill {
	const (
		get     = `'return redis.call("GET", KEYS[1])'`
		load    = "SCRIPT LOAD " + get
		library = "FUNCTION LOAD REPLACE '#!lua name=lib\n" +
			`redis.register_function{function_name="get", flags={"no-writes"}, callback=function(keys) return redis.call("GET", keys[1]) end}'`
	)
	return []drill{
		do("EVAL " + get + " {#} ( {k} )"),
		do("EVAL_RO " + get + " 1 {k}"),
		do("EVALSHA {it} {#} ( {k} )").given(load),
		do("EVALSHA_RO {it} 1 {k}").given(load),
		do("FCALL get {#} ( {k} )").given(library),
		do("FCALL_RO get 1 {k}").given(library),
		do(`SCRIPT LOAD 'return {u} .. "{v}"'`).undo("SCRIPT FLUSH"),
		do("SCRIPT EXISTS ( {it} )").given(load).small(),
		do(load + " ; SCRIPT FLUSH").small(),
		do(library).small(),
		do(library + " ; FUNCTION DELETE lib").small(),
		do(library + " ; FUNCTION FLUSH").small(),
		do("FUNCTION LIST WITHCODE").given(library).small(),
		do("FUNCTION STATS").given(library).small(),
		do("FUNCTION DUMP").given(library).small(),
		do("FUNCTION RESTORE {it} REPLACE").given(library + " ; FUNCTION DUMP").small(),
		do("MULTI ; ( SET {k} {v} ; ) EXEC"),
		do("MULTI ; ( GET {k} ; ) DISCARD").small(),
		do("WATCH ( {k} ) ; UNWATCH").small(),
		do("WATCH {k} ; MULTI ; SET {k} {v} ; EXEC").small(),
	}
}
