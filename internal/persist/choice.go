package persist

import (
	"fmt"

	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/persist/aof"
	"github.com/sorrel-db/sorrel/internal/persist/manifest"
)

// A verdict says why the log is loaded, and not the dump.
type verdict struct {
	why      string
	keepDump bool // it may hold what the log lacks, so it is set aside
}

// judgeDump fails if to load the log might lose what the dump has, or pass over one that somebody has put there.
func (s *startUp) judgeDump(logPath string, base label, end position) (verdict, error) {
	saved := s.folder.lastSaved()
	covered := s.dump == base.supersedes || end.covers(s.dump)
	// A dump is noted once it is in place, so a crash can leave a later one than the note's, but never an earlier.
	replaced := saved.sharesHistory(end) && !s.dump.covers(saved)
	var why string
	switch ownLog := base.at.history != ""; {
	case s.dumpFile == nil:
		return verdict{why: "there is no snapshot"}, nil
	case covered && !replaced:
		return verdict{why: "it has all that the snapshot has; to go back to the snapshot, start once with --load-from rdb"}, nil
	case s.cfg.LoadFrom == config.LoadAOF:
		return verdict{"load-from is aof", true}, nil
	case !ownLog && !s.ownDump && s.cfg.AppendOnlyGiven:
		return verdict{why: "another server wrote both files, and appendonly is yes"}, nil
	case !ownLog && !s.ownDump:
		return verdict{"another server wrote both files; if it last ran with appendonly no, " +
			"stop, put the snapshot back and start once with --load-from rdb", true}, nil
	case covered:
		why = "it is older than the snapshot that was last saved here, so it was restored"
	case s.dump.sharesHistory(end):
		why = fmt.Sprintf("it is %d bytes of changes ahead", s.dump.offset-end.offset)
	default:
		why = "it was restored, written by another server, or saved while the append-only file was off"
	}
	return verdict{}, fmt.Errorf("%s may hold data that %s lacks: %s. Start once with --load-from rdb or --load-from aof; "+
		"the other is then set aside", s.folder.dump, logPath, why)
}

// prefersDump reports whether both files are another server's, which would itself load the dump. Only
// a rewrite while appendonly is off leaves a base with no increment, and no later change reaches it.
func (s *startUp) prefersDump(log *aof.Log, base label) bool {
	isLoneBase := len(log.Manifest) == 1 && log.Manifest[0].Kind == manifest.Base
	return isLoneBase && base.at.history == "" && s.dumpFile != nil && !s.ownDump &&
		!s.cfg.AppendOnlyGiven && s.cfg.LoadFrom == config.LoadAuto
}
