package servercmd

import (
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/pubsub"
	"github.com/sorrel-db/sorrel/internal/stats"
)

func (r *report) clients() {
	r.count("connected_clients", r.Server.Clients.Len()-r.Server.Replication.Replicas())
	r.count("maxclients", r.Server.Config.Current().MaxClients)
	blocked, watching := r.Server.Stats.Sum(stats.BlockedClients), r.Server.Stats.Sum(stats.WatchingClients)
	r.number("blocked_clients", blocked+int64(r.Server.Pause.Waiting()))
	r.count("tracking_clients", r.Server.Tracking.Clients())
	r.count("pubsub_clients", r.Server.PubSub.Subscribers())
	r.number("watching_clients", watching)
	r.number("clients_in_timeout_table", r.Server.Stats.Sum(stats.TimedWaits))
	var keys keyspace.Interest
	if blocked > 0 || watching > 0 {
		keys = r.Tx.Interest()
	}
	r.count("total_watched_keys", keys.Watched)
	r.count("total_blocking_keys", keys.Blocking)
	r.count("total_blocking_keys_on_nokey", keys.OnMissing)
}

func (r *report) stats() {
	s := r.Server.Stats
	r.number("total_connections_received", s.Sum(stats.Connections))
	r.number("total_commands_processed", s.Sum(stats.Commands))
	r.number("instantaneous_ops_per_sec", int64(s.Rate(stats.Commands)))
	r.number("total_net_input_bytes", s.Sum(stats.BytesIn))
	r.number("total_net_output_bytes", s.Sum(stats.BytesOut))
	r.decimal("instantaneous_input_kbps", s.Rate(stats.BytesIn)/1024)
	r.decimal("instantaneous_output_kbps", s.Rate(stats.BytesOut)/1024)
	r.number("rejected_connections", s.Sum(stats.RejectedConnections))
	r.number("sync_full", s.Sum(stats.FullSyncs))
	r.number("sync_partial_ok", s.Sum(stats.PartialSyncs))
	r.number("sync_partial_err", s.Sum(stats.RefusedPartialSyncs))
	r.number("expired_subkeys", s.Sum(stats.ExpiredParts))
	r.number("expired_keys", s.Sum(stats.ExpiredKeys))
	r.number("evicted_keys", s.Sum(stats.EvictedKeys))
	r.number("evicted_clients", s.Sum(stats.EvictedClients))
	r.number("evicted_scripts", s.Sum(stats.EvictedScripts))
	r.number("keyspace_hits", s.Sum(stats.Hits))
	r.number("keyspace_misses", s.Sum(stats.Misses))
	r.count("pubsub_channels", r.Server.PubSub.Topics(pubsub.Channel))
	r.count("pubsub_patterns", r.Server.PubSub.Topics(pubsub.Pattern))
	r.count("pubsubshard_channels", r.Server.PubSub.Topics(pubsub.ShardChannel))
	tracked := r.Server.Tracking.Counts()
	r.count("tracking_total_keys", tracked.Keys)
	r.count("tracking_total_items", tracked.Items)
	r.count("tracking_total_prefixes", tracked.Prefixes)
	r.number("migrate_cached_sockets", 0) // each MIGRATE closes its own
	r.number("total_error_replies", s.Sum(stats.ErrorReplies))
	r.number("total_reads_processed", s.Sum(stats.Reads))
	r.number("total_writes_processed", s.Sum(stats.Writes))
	r.number("client_query_buffer_limit_disconnections", s.Sum(stats.InputLimitDisconnections))
	r.number("client_output_buffer_limit_disconnections", s.Sum(stats.OutputLimitDisconnections))
	r.slowCommands()
	r.number("acl_access_denied_auth", s.Sum(stats.DeniedLogins))
	r.number("acl_access_denied_cmd", s.Sum(stats.DeniedCommands))
	r.number("acl_access_denied_key", s.Sum(stats.DeniedKeys))
	r.number("acl_access_denied_channel", s.Sum(stats.DeniedChannels))
	r.number("acl_access_denied_tls_cert", s.Sum(stats.DeniedCertificates))
}

func (r *report) cluster() { r.flag("cluster_enabled", r.Server.Cluster != nil) }

func (r *report) keyspace() {
	for db := range r.Server.Keyspace.Databases() {
		if s := r.Tx.Summarize(db); s.Keys > 0 {
			r.put("db").int(int64(db)).put(":keys=").int(int64(s.Keys)).put(",expires=").int(int64(s.Volatile))
			r.put(",avg_ttl=").int(s.MeanTTL).put(",subexpiry=").int(int64(s.Timed)).end()
		}
	}
}
