package lua_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// grammar maps the letter after a '@' to what may replace it. Every program ends,
// and the first choice of each rule leads to no deeper nesting.
var grammar = map[byte][]string{
	'i': strings.Fields("1 2 3 4 5 7 9 17 -1 -3"),
	'k': strings.Fields(`@i @i @i 'x' 'y' 'name' 'delay' 'id' 2.5 true 100`),
	'n': { // numbers
		"@i", "a", "b", "c", "0.25", "1e15", "'10'+@i", "(@n+@n)", "@n- @n", "@n*@n", "@n/7", "(@n)%5", "(@i)^2", "- @n",
		"#t", "#(@s)", "f(@n)", "g()", "math.floor(@n)", "math.max(@n,@n)", "(@b and @n or @n)", "select('#',@l)", "#{@l}", "o+@n",
	},
	's': { // strings
		"'hello world'", "s", "'a1,b22,(c)'", "''", "@s..@s", "(@n)..''", "(@s):sub(@i,@i)", "(@s):upper()", "(@s):rep(2)",
		"((@s):gsub('@p','<%0>'))", "tostring((@s):match('@p'))", "('%@f'):format(@n)", "type(@v)", "(@s):reverse()",
	},
	'p': strings.Fields(`%w @p@p @p@p . l+ %d* .- o? (%a+) () [a-h] [^%s,] %b() %f[%w] ^ $ (.)%1 %S+ [%]l-] (@p)`),
	'f': strings.Fields(`d 5d -5d| 05d +.3d x #X #o .3f 10.2e g .14g #g +g 08.2f s 6.2s q`),
	'b': {"true", "false", "@n<@n", "@n>=@n", "@s<=@s", "(@v)==(@v)", "(@v)~=nil", "not (@b)", "(@b and @b)", "(@b or @b)", "a>@i"},
	'v': {"nil", "@n", "@n", "@s", "@b", "t[@k]", "u", "(@v or @v)", "(@v and @v)", "(id(@l))", "o.z", "(...)"},
	'l': {"@v", "@v,@l", "@v,@l", "nil,@l", "id(@l)", "...", "unpack(t,1,3)", "(@s):find('@p')", "(@s):byte(1,2)"},
	'S': { // statements
		"log(@l)", "log(@l)", "a=@n", "b=@n", "s=(@s):sub(1,40)", "u=@v", "a,b,c=c,@n,a", "u,t[@k]=@l", "@S;\n@S", "@S;\n@S",
		"t[@k]=@v", "t[@k]=@v", "t[@k]=nil", "t={@l}", "t={[@k]=@v,@v,x=@v;@l}", "table.insert(t,(@v))", "log(table.remove(t))",
		"table.insert(t,@i,(@v))", "local a,u=@n,@l", "local b=@n; g=function() b=b+1 return b end",
		"if @b then @S elseif @v then @S else @S end", "for c=@i,@i,@i do @S end", "for i=1,@i do t[i]=i if @b then break end end",
		"do local n=0 while n<2 do n=n+1; @S end end", "do local n=0 repeat local m=n; n=n+1; @S until m>0 or @b end",
		"for k,v in pairs(t) do log(k,v) end", "for _,u in ipairs{@l} do @S end", "log(pcall(function(...) @S; return @l end,@l))",
		"log(pcall(function(...) return u+t[@k] end))", "log(pcall(function(...) return t.x.y..u end))", "log(pcall(function(...) return u<(@v) end))",
		"for w in (@s):gmatch('@p') do log(w) end",
		"do local co=coroutine.wrap(function(...) log(coroutine.yield(@l)); @S; return @l end) log(co(@l)) log(co(@l)) end",
		"do local q={} for i=1,@i*3 do q[i]=i*@i%11+i/100 end table.sort(q,function(x,y) return x-x%1<y-y%1 end) log(unpack(q)) end",
	},
}

const prelude = `local out,a,b,c,s,t,u={},1,2,3,'s',{}
local function log(...) for i=1,select('#',...) do out[#out+1]=tostring((select(i,...))):gsub('^-0$','0') end end
local function id(...) return ... end
local function f(x) a=a+1 return x end
local function g() return b end
local o=setmetatable({},{__add=function(_,x) return x end,__index=function(_,k) return k end})
`

func expand(out *strings.Builder, random *rand.Rand, text string, depth int) {
	for {
		literal, rest, found := strings.Cut(text, "@")
		out.WriteString(literal)
		if !found {
			return
		}
		choices := grammar[rest[0]]
		if depth <= 0 {
			choices = choices[:1]
		}
		expand(out, random, choices[random.IntN(len(choices))], depth-1)
		text = rest[1:]
	}
}

func generate(seed uint64) string {
	var out strings.Builder
	body := strings.Repeat("@S;\n", 10) + "for k,v in pairs(t) do log(k,v) end log(a,b,c,s,u,#t) return table.concat(out,' ')"
	expand(&out, rand.New(rand.NewPCG(seed, 0)), prelude+body, 4+int(seed%3))
	return out.String()
}

func TestGeneratedProgramsAgreeWithRedis(t *testing.T) {
	theirs, ours := onRedis(t), onMachine(t)
	const programs = 2000
	finished := 0
	for seed := range uint64(programs) {
		program := generate(seed)
		want := theirs(program)
		require.Equal(t, want, ours(program), "seed %d\n%s", seed, program)
		if strings.HasPrefix(want, "true") {
			finished++
		}
	}
	require.Greater(t, finished, programs/2, "most programs should run to their end")
}
