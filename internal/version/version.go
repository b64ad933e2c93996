// Package version says which Sorrel this is, and which Redis it answers as.
package version

// Sorrel is this program's version. It is a variable only so that the linker can set it for a release.
var Sorrel = "0.1.0"

// Redis is the version that clients are told, since they choose features by it.
const Redis = "8.8.0"
