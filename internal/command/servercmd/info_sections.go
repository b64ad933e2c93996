package servercmd

import (
	"strconv"

	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/pubsub"
	"github.com/sorrel-db/sorrel/internal/stats"
)

// summaryCost is that of counting a database that is in use, in the units of Spend.
const summaryCost = 8 << 10

func (r *report) clients() {
	r.field("connected_clients", r.Server.Clients.Len()-r.Server.Replication.Replicas())
	r.field("maxclients", r.Server.Config.Current().MaxClients)
	blocked, watching := r.Server.Stats.Sum(stats.BlockedClients), r.Server.Stats.Sum(stats.WatchingClients)
	r.field("blocked_clients", blocked+int64(r.Server.Pause.Waiting()))
	r.field("tracking_clients", r.Server.Tracking.Clients())
	r.field("pubsub_clients", r.Server.PubSub.Subscribers())
	r.field("watching_clients", watching)
	r.field("clients_in_timeout_table", r.Server.Stats.Sum(stats.TimedWaits))
	var keys keyspace.Interest
	if blocked > 0 || watching > 0 {
		keys = r.Tx.Interest()
	}
	r.field("total_watched_keys", keys.Watched)
	r.field("total_blocking_keys", keys.Blocking)
	r.field("total_blocking_keys_on_nokey", keys.OnMissing)
}

func (r *report) stats() {
	s := r.Server.Stats
	r.field("total_connections_received", s.Sum(stats.Connections))
	r.field("total_commands_processed", s.Sum(stats.Commands))
	r.field("instantaneous_ops_per_sec", int64(s.Rate(stats.Commands)))
	r.field("total_net_input_bytes", s.Sum(stats.BytesIn))
	r.field("total_net_output_bytes", s.Sum(stats.BytesOut))
	r.fieldf("instantaneous_input_kbps", "%.2f", s.Rate(stats.BytesIn)/1024)
	r.fieldf("instantaneous_output_kbps", "%.2f", s.Rate(stats.BytesOut)/1024)
	r.field("rejected_connections", s.Sum(stats.RejectedConnections))
	r.field("sync_full", s.Sum(stats.FullSyncs))
	r.field("sync_partial_ok", s.Sum(stats.PartialSyncs))
	r.field("sync_partial_err", s.Sum(stats.RefusedPartialSyncs))
	r.field("expired_subkeys", s.Sum(stats.ExpiredParts))
	r.field("expired_keys", s.Sum(stats.ExpiredKeys))
	r.field("evicted_keys", s.Sum(stats.EvictedKeys))
	r.field("evicted_clients", s.Sum(stats.EvictedClients))
	r.field("evicted_scripts", s.Sum(stats.EvictedScripts))
	r.field("keyspace_hits", s.Sum(stats.Hits))
	r.field("keyspace_misses", s.Sum(stats.Misses))
	r.field("pubsub_channels", r.Server.PubSub.Topics(pubsub.Channel))
	r.field("pubsub_patterns", r.Server.PubSub.Topics(pubsub.Pattern))
	r.field("pubsubshard_channels", r.Server.PubSub.Topics(pubsub.ShardChannel))
	tracked := r.Server.Tracking.Counts()
	r.field("tracking_total_keys", tracked.Keys)
	r.field("tracking_total_items", tracked.Items)
	r.field("tracking_total_prefixes", tracked.Prefixes)
	r.field("migrate_cached_sockets", 0) // each MIGRATE closes its own
	r.field("total_error_replies", s.Sum(stats.ErrorReplies))
	r.field("total_reads_processed", s.Sum(stats.Reads))
	r.field("total_writes_processed", s.Sum(stats.Writes))
	r.field("client_query_buffer_limit_disconnections", s.Sum(stats.InputLimitDisconnections))
	r.field("client_output_buffer_limit_disconnections", s.Sum(stats.OutputLimitDisconnections))
	r.slowCommands()
	r.field("acl_access_denied_auth", s.Sum(stats.DeniedLogins))
	r.field("acl_access_denied_cmd", s.Sum(stats.DeniedCommands))
	r.field("acl_access_denied_key", s.Sum(stats.DeniedKeys))
	r.field("acl_access_denied_channel", s.Sum(stats.DeniedChannels))
	r.field("acl_access_denied_tls_cert", s.Sum(stats.DeniedCertificates))
}

func (r *report) cluster() { r.flag("cluster_enabled", r.Server.Cluster != nil) }

func (r *report) keyspace() {
	for db := range r.Server.Keyspace.Databases() {
		// An empty database may have been in use, and then costs as much to count.
		r.Tx.Spend(summaryCost)
		if s := r.Server.Keyspace.Summarize(db); s.Keys > 0 {
			r.fieldf("db"+strconv.Itoa(db), "keys=%d,expires=%d,avg_ttl=%d,subexpiry=%d", s.Keys, s.Volatile, s.MeanTTL, s.Timed)
		}
	}
}
