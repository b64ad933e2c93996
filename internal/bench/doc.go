// Package bench measures Sorrel beside Redis and Valkey and prints Markdown
// tables. It runs on Linux only; docs/benchmark-method.md gives the method.
//
// Each suite is a list of rows, declared as data, and a function that measures
// one row on one server. Servers take turns in short rounds, so that a slow spell
// of the machine falls on all of them, and a table shows the medians.
package bench
