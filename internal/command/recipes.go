package command

const (
	// Recipes is the group of the commands that are Sorrel's own, which no comparison with Redis covers.
	Recipes Group = "recipes"
	// RecipesSince is the version of Sorrel that introduced them.
	RecipesSince = "0.1.0"

	// MaxMillis is the longest lease, delay or window: 100 years. A time that far off is still exact as a score.
	MaxMillis = 100 * 365 * 24 * 60 * 60 * 1000
)
