package topology

// A Refusal says why a change was not made. It is stored, so its text must stay as it is.
type Refusal string //nolint:errname // its empty value is no error

func (r Refusal) Error() string { return string(r) }

// The refusals.
const (
	ErrUnknownNode     Refusal = "the node is not known"
	ErrUnknownShard    Refusal = "the shard is not known"
	ErrUnknownTransfer Refusal = "the transfer is not under way"
	ErrMyself          Refusal = "the node itself cannot be named"
	ErrNotPrimary      Refusal = "the node is not a primary"
	ErrTargetIsReplica Refusal = "the node that is named is not a primary"
	ErrNotReplica      Refusal = "the node is not a replica"
	ErrOutdated        Refusal = "the cluster has changed meanwhile"

	ErrSlotBusy       Refusal = "a slot already has an owner"
	ErrSlotUnassigned Refusal = "a slot has no owner"
	ErrNotOwner       Refusal = "a slot belongs to another shard"
	ErrAlreadyOwner   Refusal = "a slot already belongs to the shard"
	ErrSlotMoving     Refusal = "a slot is already being moved"
	ErrUnsettled      Refusal = "the primary is still waiting out its predecessor"

	ErrNotEmpty  Refusal = "the node has slots, or is importing some"
	ErrNeeded    Refusal = "the node may hold the last copy of its shard's data"
	ErrServing   Refusal = "the node is a primary with slots; move them or fail it over first"
	ErrReceiving Refusal = "the node may have keys of a slot that is half moved; finish that first, with redis-cli --cluster fix"
	ErrMyPrimary Refusal = "the node is the primary of the one that was asked"
	ErrVoter     Refusal = "the node is still a voter"
	ErrNameTaken Refusal = "another node has that name"

	ErrNotAlone    Refusal = "the node knows other nodes"
	ErrEpochSet    Refusal = "the config epoch is already set"
	ErrPrimaryDown Refusal = "the primary has failed"
	ErrNotInSync   Refusal = "the replica is not in sync, so it may lack acknowledged writes"
)

// Err returns the refusal as an error, which is nil if there was none.
func (r Refusal) Err() error {
	if r == "" {
		return nil
	}
	return r
}
