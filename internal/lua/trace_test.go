package lua_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

// tracePrelude gives a trace its seed, a generator and a log.
const tracePrelude = `local seed, out = %d, {}
local function random(n) seed = seed * 16807 %% 2147483647 return math.floor(seed / 7) %% n + 1 end
local function pick(list) return list[random(#list)] end
local function log(...) for i = 1, select('#', ...) do out[#out+1] = tostring((select(i, ...))) end end
%s
return table.concat(out, ' ')`

// TestTracesAgreeWithRedis compares the algorithms whose every step a script can see.
func TestTracesAgreeWithRedis(t *testing.T) {
	theirs, ours := onRedis(t), onMachine(t)
	for name, trace := range map[string]string{
		"patterns": `local pieces = {'a', 'b', 'ab', '1', ' ', '.', '%', '%a', '%D', '%w', '%p', '%s', '%c', '%X', '%z', '%u', '%l', '%%',
				'*', '+', '-', '?', '(', ')', '()', '(.-)', '(a*)', '[', ']', '[^', '[a-', '^', '$', '%b', '%b()', '%f', '%f[', '%0', '%1', '%2', '\0'}
			local bytes = {'a', 'a', 'b', '1', 'F', ' ', '(', ')', ']', '%', '-', '^', '$', '*', '\0', '\200'}
			local function text(from, most) local s = '' for _ = 2, random(most) do s = s .. pick(from) end return s end
			local function try(f, ...) log(xpcall(function() return f(unpack(arg)) end, tostring)) end
			for _ = 1, 100 do
				local s, p = text(bytes, 12), text(pieces, 7)
				if random(4) == 1 then p = '[' .. text({'a', '%', '-', ']', '^', '!'}, 7) .. ']' end
				log('\n', s, p)
				try(string.find, s, p, random(8) - 4)
				try(string.gsub, s, p, pick{'<%0>', '%1', '%2', {a = 'A'}, function(...) return (table.concat({...}):gsub('(.)', '%1%1')) end})
				try(function() for a, b in s:gmatch(p) do log(a, b) end end)
			end`,
		"layout": `collectgarbage('stop') -- a collection in Redis forgets the keys of removed entries
			local t, range = {}, random(100)
			for i = 1, 300 do
				local n = random(range)
				t[pick{n, n, n, #t + 1, -n, n / 4, 'k' .. n, n % 2 == 0, 2 ^ (n % 33)}] = random(3) > 1 or nil
				log(#t)
				if i % 30 == 0 then for k in pairs(t) do log(k) end end
			end
			collectgarbage('restart')`,
		"sort": `local t, lies = {}, pick{1e9, 20, 3}
			for i = 1, random(60) - 1 do t[i] = random(20) + i / 100 end
			log(xpcall(function()
				table.sort(t, function(a, b) log(a, b) return random(lies) == 1 or math.floor(a or 0) < math.floor(b or 0) end)
			end, tostring))
			for k, v in pairs(t) do log(k, v) end`,
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range 300 {
				program := fmt.Sprintf(tracePrelude, 1+seed*7919, trace)
				want := theirs(program)
				require.Contains(t, want, "true | ")
				require.Equal(t, want, ours(program), "seed %d", seed)
			}
		})
	}
}
