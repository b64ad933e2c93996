// Package lua is a Lua 5.1 register machine. It knows nothing of Redis. Package
// syntax parses for it, and packages stdlib and pattern are its standard library.
// Packages cjson, cmsgpack, luastruct and bit are the libraries that Redis adds.
//
// # Embedding
//
// Compile source once to a [Chunk], which any machines may share. A [Machine]
// serves one goroutine at a time, and is meant to be reused:
//
//	m := lua.New(lua.Options{})
//	stdlib.Open(m)
//	results, err := m.Run(m.Load(chunk))
//
// A [GoFunc] reads its arguments with [Machine.Arg] and the Check methods, and
// ends with [Machine.Return]. Lua errors travel as panics, which [Machine.Run]
// and [Machine.PCall] turn into an [*Error]: any Machine method may raise one, so
// a GoFunc releases what it holds with defer. Outside Run, the only ones possible
// are the host's own mistakes, such as writing to a read-only table.
//
// # Limits
//
// Lua calls and coroutines use no Go stack and no goroutine; only calls through
// Go nest, to [MaxGoDepth]. Loops, calls and library work count steps, and every
// [HookInterval] of them the host's hook may end the script.
//
// Go's collector frees memory. The machine counts what it allocates and, when
// that could have reached [Options.MemoryLimit], measures what is still reachable.
// So garbage is free, and a script fails before it holds 1.25 times the limit.
// A host whose scripts leave nothing behind calls Machine.Recycle after each.
// Weak tables hold their entries like any other.
//
// Between two calls of the hook there may also be single passes over one value,
// such as hashing a string or resizing a table, in time linear in its size.
package lua
