// Package examples shows common uses of Sorrel from go-redis, one to a file.
//
// Each starts a server of its own and checks what it prints:
//
//	go test ./examples -v -run Example_lock
//
// To use one against your own server, replace the call of start by redis.NewClient.
package examples
