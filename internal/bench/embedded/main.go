// Embedded is the least Go program that embeds Sorrel, so that the benchmark can read the
// CPU time of such a server apart from its own. It takes settings as pairs: --name value.
package main

import (
	"fmt"
	"log"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/sorrel-db/sorrel"
)

func main() {
	var host, port, config string
	for pair := range slices.Chunk(os.Args[1:], 2) {
		switch name, value := strings.TrimPrefix(pair[0], "--"), pair[len(pair)-1]; name {
		case "bind":
			host = value
		case "port":
			port = value
		default:
			config += fmt.Sprintf("%s %q\n", name, value)
		}
	}
	server, err := sorrel.Start(sorrel.Options{Addr: net.JoinHostPort(host, port), Config: config})
	if err != nil {
		log.Fatal(err)
	}
	<-server.Done()
}
