package httpport

import (
	"bytes"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

// A metric is taken from a field of INFO. It is a counter if its name ends in _total.
type metric struct {
	name, field, help string
	// If there is a label, field is what the fields' names start with, and the rest of each is the label's value.
	// Part names one of the figures in such a field's value, and perUnit, if not 0, is what to divide it by.
	label, part string
	perUnit     float64
}

func plain(name, field, help string) metric { return metric{name: name, field: field, help: help} }

func each(label, prefix, part, name, help string) metric {
	return metric{name: name, field: prefix, help: help, label: label, part: part}
}

var metrics = []metric{
	plain("uptime_seconds", "uptime_in_seconds", "Time since the start."),
	plain("cpu_user_seconds_total", "used_cpu_user", "Processor time outside the kernel."),
	plain("cpu_system_seconds_total", "used_cpu_sys", "Processor time in the kernel."),

	plain("connected_clients", "connected_clients", "Open connections."),
	plain("blocked_clients", "blocked_clients", "Clients in a blocking command."),
	plain("max_clients", "maxclients", "The limit on connections."),
	plain("connections_received_total", "total_connections_received", "Connections accepted."),
	plain("connections_rejected_total", "rejected_connections", "Connections refused by maxclients or protected mode."),
	plain("net_input_bytes_total", "total_net_input_bytes", "Bytes read from clients."),
	plain("net_output_bytes_total", "total_net_output_bytes", "Bytes written to clients."),
	plain("failed_logins_total", "acl_access_denied_auth", "Wrong names or passwords."),

	plain("memory_used_bytes", "used_memory", "Keys and clients' buffers."),
	plain("memory_max_bytes", "maxmemory", "The limit on those, or 0."),
	plain("memory_allocator_bytes", "allocator_resident", "What the allocator holds, used or not."),
	plain("memory_go_bytes", "go_runtime_memory", "What Go's runtime holds."),
	plain("memory_resident_bytes", "used_memory_rss", "The whole process's resident size."),

	plain("keyspace_hits_total", "keyspace_hits", "Reads that found their key."),
	plain("keyspace_misses_total", "keyspace_misses", "Reads that did not."),
	plain("expired_keys_total", "expired_keys", "Keys removed at their deadline."),
	plain("evicted_keys_total", "evicted_keys", "Keys removed by maxmemory."),
	each("db", "db", "keys", "db_keys", "Keys in a database."),
	each("db", "db", "expires", "db_keys_expiring", "Those with a deadline."),
	plain("pubsub_channels", "pubsub_channels", "Channels with a subscriber."),

	plain("commands_processed_total", "total_commands_processed", "Commands run."),
	each("command", "cmdstat_", "calls", "command_calls_total", "Runs of a command."),
	each("command", "cmdstat_", "failed_calls", "command_failures_total", "Those that ended in an error."),
	each("command", "cmdstat_", "rejected_calls", "command_rejections_total", "Requests that were refused before they ran."),
	{name: "command_seconds_total", field: "cmdstat_", help: "Time spent in a command.", label: "command", part: "usec", perUnit: 1e6},
	each("code", "errorstat_", "count", "errors_total", "Error replies, by their first word."),

	plain("changes_since_snapshot", "rdb_changes_since_last_save", "Changes that the last snapshot lacks."),
	plain("last_snapshot_timestamp_seconds", "rdb_last_save_time", "When it was finished, or else the server started."),
	plain("snapshot_in_progress", "rdb_bgsave_in_progress", "1 while a background snapshot runs."),
	plain("snapshot_failed", "rdb_last_bgsave_status", "1 if the last one failed."),
	plain("aof_size_bytes", "aof_current_size", "The append-only file's size."),
	plain("aof_rewrite_in_progress", "aof_rewrite_in_progress", "1 while it is being rewritten."),
	plain("aof_rewrite_failed", "aof_last_bgrewrite_status", "1 if the last rewrite failed."),
	plain("aof_write_failed", "aof_last_write_status", "1 while it cannot be written."),
}

func serveMetrics(s Subject, w http.ResponseWriter, _ *http.Request) error {
	info, err := s.Info()
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	_, _ = w.Write(expose(info)) // it fails only if the client has gone
	return nil
}

// expose turns INFO into Prometheus's text format. A metric whose field is absent is left out.
func expose(info string) []byte {
	var page bytes.Buffer
	lines := strings.Split(info, "\r\n")
	for _, m := range metrics {
		kind, described := "gauge", false
		if strings.HasSuffix(m.name, "_total") {
			kind = "counter"
		}
		for _, line := range lines {
			labels, value, found := m.read(line)
			if !found {
				continue
			}
			if !described {
				fmt.Fprintf(&page, "# HELP sorrel_%s %s\n# TYPE sorrel_%[1]s %[3]s\n", m.name, m.help, kind)
				described = true
			}
			fmt.Fprintf(&page, "sorrel_%s%s %s\n", m.name, labels, strconv.FormatFloat(value, 'f', -1, 64))
		}
	}
	return page.Bytes()
}

// read returns the metric's sample in a line of INFO, if it has one.
func (m *metric) read(line string) (labels string, value float64, found bool) {
	rest, found := strings.CutPrefix(line, m.field)
	colon := strings.LastIndexByte(rest, ':')
	if !found || colon < 0 || (colon > 0) != (m.label != "") {
		return "", 0, false
	}
	text := rest[colon+1:]
	if m.label != "" {
		_, text, _ = strings.Cut(","+text, ","+m.part+"=")
		text, _, _ = strings.Cut(text, ",")
		// A script chooses an error's code. Once that is printable ASCII, Go and Prometheus quote it alike.
		ascii := strconv.QuoteToASCII(rest[:colon])
		labels = fmt.Sprintf("{%s=%q}", m.label, ascii[1:len(ascii)-1])
	}
	switch text {
	case "ok":
		return labels, 0, true
	case "err":
		return labels, 1, true
	}
	value, err := strconv.ParseFloat(text, 64)
	return labels, value / max(m.perUnit, 1), err == nil
}
