// Package clients tests Sorrel with the libraries that its users run, unchanged.
//
// It is a module of its own, so that the server depends on none of them. Each test
// starts the server as a program, which lets the same tests run against Redis to
// show that they ask for the right thing. Scenarios for libraries in other languages
// are in node/ and python/. README.md has the commands.
package clients
