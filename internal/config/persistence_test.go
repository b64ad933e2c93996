package config_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/config"
)

func TestAppendOnlyFollowsSaveUnlessItIsGiven(t *testing.T) {
	for text, want := range map[string][2]string{
		"":                                    {"yes", "3600 1 300 100 60 10000"},
		"save 900 1\nsave 60 5 10 7":          {"yes", "900 1 60 5 10 7"},
		"save 900 1\nsave \"\"":               {"no", ""},
		"save \"\"\nsave 60 5":                {"yes", "60 5"},
		"appendonly yes\nsave \"\"":           {"yes", ""},
		"save 900 1\nappendonly no\nsave 1 1": {"no", "900 1 1 1"},
	} {
		c, err := read(text)
		require.NoError(t, err)
		require.Equal(t, map[string]string{"appendonly": want[0], "save": want[1]}, values(c, "appendonly", "save"), text)
	}

	store := config.NewStore(config.Default())
	require.NoError(t, store.SetAlone(byteArgs("save", "")))
	require.True(t, store.Current().AppendOnly, "only start-up applies the rule")
}

func TestAServerWithoutAFolderRefusesToPersist(t *testing.T) {
	for _, text := range []string{"appendonly yes", "save 1 1"} {
		c, err := read(text)
		require.NoError(t, err)
		require.ErrorContains(t, c.KeepInMemory(), "no folder")
	}
	c := config.Default()
	require.NoError(t, c.KeepInMemory())
	store := config.NewStore(c)
	require.NoError(t, store.SetAlone(byteArgs("save", "", "appendonly", "no")))
	require.ErrorContains(t, store.SetAlone(byteArgs("appendonly", "yes")), "no folder")
	require.ErrorContains(t, store.SetAlone(byteArgs("save", "1 1")), "no folder")
}
