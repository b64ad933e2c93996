package notify

// An Event is a thing that can happen to a key: the letter of its class, a colon, and its name.
type Event string

func (e Event) name() string { return string(e[len("g:"):]) }

// Events of any type of key.
const (
	Del        Event = "g:del"
	Expire     Event = "g:expire"
	Persist    Event = "g:persist"
	RenameFrom Event = "g:rename_from"
	RenameTo   Event = "g:rename_to"
	MoveFrom   Event = "g:move_from"
	MoveTo     Event = "g:move_to"
	CopyTo     Event = "g:copy_to"
	Restore    Event = "g:restore"
)

// Events that are each a class of their own.
const (
	Expired     Event = "x:expired"
	Evicted     Event = "e:evicted"
	KeyMiss     Event = "m:keymiss"
	New         Event = "n:new"
	Overwritten Event = "o:overwritten"
	TypeChanged Event = "c:type_changed"
)

// Events of strings.
const (
	Set         Event = "$:set"
	SetRange    Event = "$:setrange"
	Append      Event = "$:append"
	IncrBy      Event = "$:incrby"
	IncrByFloat Event = "$:incrbyfloat"
	SetBit      Event = "$:setbit"
	PFAdd       Event = "$:pfadd"
)

// Events of lists.
const (
	LPush     Event = "l:lpush"
	RPush     Event = "l:rpush"
	LPop      Event = "l:lpop"
	RPop      Event = "l:rpop"
	LInsert   Event = "l:linsert"
	LSet      Event = "l:lset"
	LRem      Event = "l:lrem"
	LTrim     Event = "l:ltrim"
	SortStore Event = "l:sortstore"
)

// Events of sets.
const (
	SAdd        Event = "s:sadd"
	SRem        Event = "s:srem"
	SPop        Event = "s:spop"
	SInterStore Event = "s:sinterstore"
	SUnionStore Event = "s:sunionstore"
	SDiffStore  Event = "s:sdiffstore"
)

// Events of hashes.
const (
	HSet         Event = "h:hset"
	HDel         Event = "h:hdel"
	HIncrBy      Event = "h:hincrby"
	HIncrByFloat Event = "h:hincrbyfloat"
	HExpire      Event = "h:hexpire"
	HPersist     Event = "h:hpersist"
	HExpired     Event = "h:hexpired"
)

// Events of sorted sets.
const (
	ZAdd             Event = "z:zadd"
	ZIncr            Event = "z:zincr"
	ZRem             Event = "z:zrem"
	ZRemRangeByRank  Event = "z:zremrangebyrank"
	ZRemRangeByScore Event = "z:zremrangebyscore"
	ZRemRangeByLex   Event = "z:zremrangebylex"
	ZPopMin          Event = "z:zpopmin"
	ZPopMax          Event = "z:zpopmax"
	ZUnionStore      Event = "z:zunionstore"
	ZInterStore      Event = "z:zinterstore"
	ZDiffStore       Event = "z:zdiffstore"
	ZRangeStore      Event = "z:zrangestore"
	GeoRadiusStore   Event = "z:georadiusstore"
	GeoSearchStore   Event = "z:geosearchstore"
)

// Events of streams.
const (
	XAdd                 Event = "t:xadd"
	XTrim                Event = "t:xtrim"
	XDel                 Event = "t:xdel"
	XSetID               Event = "t:xsetid"
	XGroupCreate         Event = "t:xgroup-create"
	XGroupSetID          Event = "t:xgroup-setid"
	XGroupDestroy        Event = "t:xgroup-destroy"
	XGroupCreateConsumer Event = "t:xgroup-createconsumer"
	XGroupDelConsumer    Event = "t:xgroup-delconsumer"
)

// isDerived reports whether the keyspace works the event out, where a handler names any other.
func (e Event) isDerived() bool {
	switch e {
	case Del, Expired, HExpired, KeyMiss, New, Overwritten, TypeChanged:
		return true
	default:
		return false
	}
}
