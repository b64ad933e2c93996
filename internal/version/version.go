// Package version says which Sorrel this is, and which Redis it answers as.
package version

const (
	// Sorrel is this program's version.
	Sorrel = "0.1.0"
	// Redis is the version that clients are told, since they choose features by it.
	Redis = "8.8.0"
)
