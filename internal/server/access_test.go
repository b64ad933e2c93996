package server

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCostlyPatternsAreMatchedOffTheLoop(t *testing.T) {
	f := start(t, Options{}, "user app on nopass +@all ~k &c ~*"+strings.Repeat("a?", 100)+"b*")
	long := strings.Repeat("a", 20_000)
	for request, leaves := range map[string]bool{
		"GET k":                      false,
		"SET k " + long:              false,
		"GET " + long:                true,
		"ACL DRYRUN app GET " + long: true,
		fmt.Sprintf(`EVAL "return redis.pcall('GET', ARGV[1])" 0 %s`, long):         true,
		fmt.Sprintf(`EVAL "return redis.acl_check_cmd('GET', ARGV[1])" 0 %s`, long): true,
	} {
		d := f.openSession(t)
		d.feed("AUTH app x\r\n" + request + "\r\n")
		require.Equal(t, leaves, d.leaves > 0, "%.50s", request)
	}
}
