package examples_test

import (
	"context"
	"fmt"

	"github.com/redis/go-redis/v9"
)

// GEOSEARCH finds the places within a radius, nearest first.
func Example_nearbyPlaces() {
	client, _, stop := start()
	defer stop()
	ctx := context.Background()
	check(client.GeoAdd(ctx, "shops",
		&redis.GeoLocation{Name: "bakery", Longitude: 13.40, Latitude: 52.53},
		&redis.GeoLocation{Name: "kiosk", Longitude: 13.40, Latitude: 52.521},
		&redis.GeoLocation{Name: "farm", Longitude: 13.90, Latitude: 52.52},
	).Err())
	for _, shop := range must(client.GeoSearchLocation(ctx, "shops", &redis.GeoSearchLocationQuery{
		GeoSearchQuery: redis.GeoSearchQuery{Longitude: 13.40, Latitude: 52.52, Radius: 2, RadiusUnit: "km", Sort: "ASC"},
		WithDist:       true,
	}).Result()) {
		fmt.Printf("%s, %.1f km\n", shop.Name, shop.Dist)
	}
	// Output:
	// kiosk, 0.1 km
	// bakery, 1.1 km
}
