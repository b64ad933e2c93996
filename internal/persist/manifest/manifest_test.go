package manifest_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/persist/manifest"
)

const ofRedis = "file a.2.incr.aof seq 2 type i startoffset 0 endoffset 25\n# a note\n" +
	"file a.1.base.rdb seq 1 type h\nfile \"a b.2.base.rdb\" seq 2 type b\nseq 3 type i file a.3.incr.aof\n"

func TestPartsComeInTheOrderOfLoading(t *testing.T) {
	want := manifest.Manifest{
		{Name: "a b.2.base.rdb", Seq: 2, Kind: manifest.Base},
		{Name: "a.2.incr.aof", Seq: 2, Kind: manifest.Increment},
		{Name: "a.3.incr.aof", Seq: 3, Kind: manifest.Increment},
	}
	edited := "\ufeff" + strings.TrimSpace(strings.ReplaceAll(ofRedis, "\n", " \r\n\r\n"))
	for _, text := range []string{ofRedis, edited} {
		m, err := manifest.Read(strings.NewReader(text))
		require.NoError(t, err)
		require.Equal(t, want, m)
	}
}

func TestBadManifestsNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"# nothing\n":                                "it lists no file",
		"file a seq 1 type":                          "line 1: expected pairs of words",
		"\nfile ../a seq 1 type b":                   "line 2: file must be a name, not a path",
		"file a seq 0 type b":                        "line 1: seq must be a positive number",
		"file a seq 1 type x":                        "line 1: type must be b, i or h",
		"file a seq 1 type b\nfile b seq 2 type b":   "line 2: there is a second base",
		"file a seq 2 type i\nfile b seq 2 type i":   "line 2: seq does not rise",
		"file a seq 1 type i\nfile a seq 2 type i\n": `line 2: "a" is listed twice`,
		strings.Repeat("#\n", 1<<20):                 "it is over 1 MiB, too large for a manifest",
	} {
		_, err := manifest.Read(strings.NewReader(text))
		require.EqualError(t, err, want)
	}
}

func TestOnlyPartsHaveASeq(t *testing.T) {
	for _, part := range manifest.New("log.aof", 12) {
		seq, ours := manifest.SeqOf("log.aof", part.Name)
		require.True(t, ours)
		require.EqualValues(t, 12, seq)
	}
	for _, name := range []string{"log.aof.manifest", "log.aof.2.1.incr.aof", "log.aof.1.incr.aof.torn-1", "1.incr.aof"} {
		_, ours := manifest.SeqOf("log.aof", name)
		require.False(t, ours, name)
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(ofRedis))
	f.Add(manifest.New("é \"\n", 1).Bytes())
	f.Fuzz(func(t *testing.T, text []byte) {
		m, err := manifest.Read(bytes.NewReader(text))
		if err != nil {
			return
		}
		again, err := manifest.Read(bytes.NewReader(m.Bytes()))
		require.NoError(t, err)
		require.Equal(t, m, again)
	})
}
