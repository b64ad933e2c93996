package demo

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/sorrel-db/sorrel/internal/pace"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/slot"
)

const (
	shards, clusterNodes = 3, 6

	clusterConf   = "cluster-enabled yes\ncluster-port %s\ncluster-node-timeout 2000\n"
	clusterAdvice = `Use:       sorrel cli -c -p %s
Check:     redis-cli --cluster check 127.0.0.1:%[1]s
`
	formPatience, formPoll = 30 * time.Second, 20 * time.Millisecond
	maxReply               = 1 << 20
)

// Cluster runs three primaries with a replica each until the context is done.
func Cluster(ctx context.Context, program string, out io.Writer) error {
	all, err := freePorts(2 * clusterNodes)
	if err != nil {
		return err
	}
	ports, busPorts := all[:clusterNodes], all[clusterNodes:]
	d := demo{program: program, advice: fmt.Sprintf(clusterAdvice, ports[0])}
	for i, port := range ports {
		s := server{kind: "node", port: port, conf: nodeConf + fmt.Sprintf(clusterConf, busPorts[i])}
		d.servers = append(d.servers, s)
	}
	d.setUp = func(ctx context.Context) error {
		if err := form(ctx, ports, busPorts[0]); err != nil {
			return fmt.Errorf("forming the cluster: %w", err)
		}
		_, err := fmt.Fprintf(out, "The cluster is ready. Its primaries are on ports %s.\n", strings.Join(ports[:shards], ", "))
		return err
	}
	return d.run(ctx, out)
}

// form has every node meet the first.
func form(ctx context.Context, ports []string, firstBusPort string) (err error) {
	ctx, cancel := context.WithTimeout(ctx, formPatience)
	defer cancel()
	await := func(port, want, format string, args ...any) (answer string) {
		if err == nil {
			answer, err = askUntil(ctx, port, want, fmt.Sprintf(format, args...))
		}
		return answer
	}
	for i, port := range ports {
		if i < shards {
			await(port, "OK", "CLUSTER ADDSLOTSRANGE %d %d", i*slot.Count/shards, (i+1)*slot.Count/shards-1)
		}
		if i > 0 {
			await(port, "OK", "CLUSTER MEET 127.0.0.1 %s %s", ports[0], firstBusPort)
			await(port, fmt.Sprintf("cluster_known_nodes:%d", i+1), "CLUSTER INFO")
		}
		if i >= shards {
			await(port, "OK", "CLUSTER REPLICATE %s", await(ports[i-shards], "", "CLUSTER MYID"))
		}
	}
	for _, port := range ports {
		await(port, "cluster_state:ok", "CLUSTER INFO")
		await(port, "in_sync_replicas=1", "INFO replication")
	}
	return err
}

// askUntil repeats a request until its answer contains a text.
func askUntil(ctx context.Context, port, want, request string) (string, error) {
	for {
		answer, err := ask(port, request)
		if err == nil && strings.Contains(answer, want) {
			return answer, nil
		}
		if !pace.Sleep(ctx, formPoll) {
			return "", fmt.Errorf("%s on port %s: %w", request, port, cmp.Or(err, ctx.Err()))
		}
	}
}

func ask(port, request string) (string, error) {
	conn, err := net.Dial("tcp", "127.0.0.1:"+port)
	if err != nil {
		return "", err
	}
	defer func() { _ = conn.Close() }() // the answer is all that matters
	if err := conn.SetDeadline(time.Now().Add(formPatience)); err != nil {
		return "", err
	}
	if _, err := conn.Write(resp.AppendRequest(nil, strings.Fields(request)...)); err != nil {
		return "", err
	}
	reply, err := resp.ReadReply(bufio.NewReader(conn), maxReply)
	return reply.Text, cmp.Or(err, reply.Err())
}
