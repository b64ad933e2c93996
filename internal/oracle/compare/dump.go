package compare

import "github.com/sorrel-db/sorrel/internal/rdb"

// soundPayload leaves a payload's content to the tests that restore it: Sorrel writes a lower version, and compresses differently.
func soundPayload(x exchange) bool {
	if x.want.Text == "" {
		return x.got.Kind == x.want.Kind && x.got.Text == ""
	}
	_, _, err := rdb.CutFooter([]byte(x.got.Text))
	return err == nil
}
