package demo

import (
	"context"
	"fmt"
	"io"
)

const (
	nodes, sentinels = 3, 3

	sentinelConf   = "sentinel monitor mymaster 127.0.0.1 %s 2\nsentinel down-after-milliseconds mymaster 1000\n"
	sentinelAdvice = `Watch:     sorrel cli -p %s psubscribe '*'
Ask:       sorrel cli -p %[1]s sentinel get-master-addr-by-name mymaster
`
)

// Sentinel runs a primary, two replicas and three sentinels until the context is done.
func Sentinel(ctx context.Context, program string, out io.Writer) error {
	ports, err := freePorts(nodes + sentinels)
	if err != nil {
		return err
	}
	d := demo{program: program, advice: fmt.Sprintf(sentinelAdvice, ports[nodes])}
	for i, port := range ports {
		s := server{kind: "node", port: port, conf: nodeConf}
		if i >= nodes {
			s.kind, s.conf, s.flags = "sentinel", fmt.Sprintf(sentinelConf, ports[0]), []string{"--sentinel"}
		} else if i > 0 {
			s.conf += "replicaof 127.0.0.1 " + ports[0] + "\n"
		}
		d.servers = append(d.servers, s)
	}
	return d.run(ctx, out)
}
