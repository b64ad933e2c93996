package lua_test

import (
	"flag"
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
		"bit.@B(@N,@N)", "#o", "-o", "(@i)/o", "o(@n)",
	},
	's': { // strings
		"'hello world'", "s", "'a1,b22,(c)'", "''", "@s..@s", "(@n)..''", "(@s):sub(@i,@i)", "(@s):upper()", "(@s):rep(2)",
		"((@s):gsub('@p','<%0>'))", "tostring((@s):match('@p'))", "('%@f'):format(@n)", "type(@v)", "(@s):reverse()",
		"o..@s", "bit.tohex(@N,@i)", "table.concat({@n,@s,@n},@s)", "cjson.encode(@s)",
	},
	'N': strings.Fields(`@i @n @n 127 128 255 256 -32 -33 -128 -129 65535 65536 -32768 -32769 2^31 -2^31-1 2^32 2^53 2^63 -2^63 2^64 1.5 2.5 0.1 1e-7 1e100 1/0 -1/0`),
	'B': strings.Fields(`band bor bxor lshift rshift arshift rol ror bnot bswap tobit`),
	'M': strings.Fields(`abs ceil floor sqrt fmod modf frexp ldexp min max deg rad`),
	'd': { // data
		"@i", "@N", "@s", "@b", "nil", "t", "cjson.null", "{}", `'\0\n"/\\\127\200'`, "{@d,@d,@d}", "{@d,@d,@d,@d,@d}", "{[@k]=@d,[@k]=@d}",
		"{id=@d,name=@d,x=@d,delay=@d,opts=@d}", "{@d,[@i]=@d,[@i]=@d}", "('x'):rep(@i*17)",
	},
	'j': strings.Fields(`1 @J "@c@c@c" true null [] {} [@j] [@j,@j,@j] [@j,@j,@j,@j,@j] {@m} {@m,@m,@m} {@m,@m,@m,@m,@m,@m,@m,@m,@m}`),
	'm': strings.Fields(`"a":1 "@c":@j "@c@c":@j "k@i":@j "name":@j`),
	'c': strings.Fields(`a b c d e x y z 1 / é \n \" \\ \/ \u0041 \u00e9 \u0000 \uffff \ud83d\ude00`),
	'J': strings.Fields(`@i -0 0.5 -12.25 1e3 1E-2 0.1 123456.789 1700000000000 12345678901234567890 0.30000000000000004 1e999 0x1F 007 -inf NaN`),
	'g': strings.Fields(`1 @g@g @g@g @g@g @j [ ] { } , : " \ \u \ud800 \udc00 - + . e 0 0x p inf nan nan( ) tru`),
	'y': {"1", "@y,@y", "@y,@y", "128+(@i)%32", "192+(@i)%32", "208+(@i)%16", "160+(@i)%4", "0", "255", "192", "147,@y,@y,@y", "130,@y,@y,@y,@y"},
	'F': append(strings.Fields(`b @F@F @F@F @F@F B h H l L T i I i3 I5 i9 f d x c c2 c0 s < > ! !2 !4 z =`), " "),
	'L': { // statements that use a library
		"show(try(cjson.encode,@d))", "show(try(cjson.decode,[=[ @j ]=]))", "show(try(cjson.decode,[=[ @j ]=]))", "show(try(cjson.decode,[=[@g@g ]=]))",
		"show(try(json.encode,@d))", "for _=1,2 do local r=cjson.decode[=[ {@m,@m,@m,@m,@m} ]=] r[@k]=1 r[@k]=2 show(r) end", "show(try(json.decode,[=[ @j@g ]=]))", "show(try(json.decode,[=[ @j ]=]))", "show(try(json.@O))", "show(try(json.@O))",
		"show(try(cmsgpack.pack,@d,@d))", "show(try(cmsgpack.unpack,cmsgpack.pack(@d,@d)))", "show(try(cmsgpack.unpack,string.char(@y,@y)))",
		"show(try(cmsgpack.unpack_limit,cmsgpack.pack(@d,@d,@d),@i,@i))", "show(try(cmsgpack.unpack_one,string.char(@y,@y),@i))",
		"show(try(struct.pack,'@F@F',@N,@N,@N,@N,@v))", "show(try(struct.size,'@F@F'))", "show(try(struct.unpack,'@F@F',string.char(@y,@y):rep(9),@i))",
		"show(try(bit.@B,@l))", "show(try(math.@M,@N,@N))", "show(try(tonumber,[=[@J@g ]=]))", "show(try(table.concat,{@l},@s))", "show(try(select,@i,@l))",
	},
	'O': strings.Fields(`encode_max_depth,@i decode_max_depth,@i encode_number_precision,@i encode_sparse_array,@b,@i,@i
		encode_invalid_numbers,@b encode_invalid_numbers,'null' decode_invalid_numbers,@b decode_array_with_array_mt,@b`),
	'p': strings.Fields(`%w @p@p @p@p . l+ %d* .- o? (%a+) () [a-h] [^%s,] %b() %f[%w] ^ $ (.)%1 %S+ [%]l-] (@p)`),
	'f': strings.Fields(`d 5d -5d| 05d +.3d x #X #o .3f 10.2e g .14g #g +g 08.2f s 6.2s q`),
	'b': {"true", "false", "@n<@n", "@n>=@n", "@s<=@s", "(@v)==(@v)", "(@v)~=nil", "not (@b)", "(@b and @b)", "(@b or @b)", "a>@i", "o<o2", "o>=o2", "o==o2"},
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
		"@L", "@L", "@L", "@L", "@L", "@L", "o[@k]=@v", "for k in pairs(t) do if @b then t[k]=nil end end", "log(table.remove(t,@i))",
		"do local k,v=next(t) while k~=nil do log(k,v) k,v=next(t,k) end end", "for i=1,@i do t[#t+1]=i t['k'..i]=i end",
		"do local co=coroutine.create(function(...) @S; log(coroutine.yield(@l)); error(@s) end) for _=1,3 do log(coroutine.resume(co,@l)) log(coroutine.status(co)) end end",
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
local meta={__add=function(_,x) return x end,__index=function(_,k) return k end,__newindex=function(_,k,v) log(k,v) end,
	__unm=function() return 4 end,__div=function(x) return x end,__call=function(_,x) return x end,__concat=function(_,x) return x end,
	__lt=function() return a<b end,__eq=function() return a<c end}
local o,o2,json=setmetatable({},meta),setmetatable({},meta),cjson.new()
local function try(f,...) return xpcall(function() return f(unpack(arg,1,arg.n)) end,id) end
local function show(...)
	for i=1,select('#',...) do
		local v=select(i,...)
		if type(v)~='table' then log(v) else log('{',#v,getmetatable(v)~=nil) for k,x in pairs(v) do show(k,x) end log('}') end
	end
end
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

var programs = flag.Uint64("programs", 1000, "how many generated programs to compare with Redis")

func TestGeneratedProgramsAgreeWithRedis(t *testing.T) {
	theirs, ours := onRedis(t), onMachine(t)
	var finished uint64
	for seed := range *programs {
		program := generate(seed)
		want := theirs(program)
		require.Equal(t, want, ours(program), "seed %d\n%s", seed, program)
		if strings.HasPrefix(want, "true") {
			finished++
		}
	}
	require.Greater(t, finished, *programs/2, "most programs should run to their end")
}
