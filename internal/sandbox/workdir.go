package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

const (
	workdirPrefix = "refit-sandbox-"
	lockFile      = "owner.lock"
	// claimFile is written once the lock is held, so that a sweep cannot take
	// a directory that is being set up for an abandoned one.
	claimFile = "claimed"
)

// workdir is a private temporary directory. Its lock lasts as long as its
// owner, which lets a later sandbox clean up after one that was killed.
type workdir struct {
	path string
	lock *flock.Flock
}

func newWorkdir() (*workdir, error) {
	sweep(os.TempDir())
	path, err := os.MkdirTemp("", workdirPrefix)
	if err != nil {
		return nil, err
	}
	dir := &workdir{path: path, lock: flock.New(filepath.Join(path, lockFile))}
	if err := errors.Join(dir.lock.Lock(), dir.write(claimFile, nil)); err != nil {
		return nil, errors.Join(err, dir.remove())
	}
	return dir, nil
}

func (d *workdir) file(name string) string { return filepath.Join(d.path, name) }

func (d *workdir) write(name string, content []byte) error {
	return os.WriteFile(d.file(name), content, 0o600)
}

func (d *workdir) remove() error {
	// Windows cannot delete an open file, so the lock goes before the
	// directory, and the claim before the lock to keep sweeps away.
	_ = os.Remove(d.file(claimFile))
	return errors.Join(d.lock.Close(), os.RemoveAll(d.path))
}

// sweep removes the directories of dead owners. What it cannot remove, such
// as another user's, is no reason not to start.
func sweep(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), workdirPrefix) {
			continue
		}
		dir := workdir{path: filepath.Join(parent, entry.Name())}
		if _, err := os.Stat(dir.file(claimFile)); err != nil {
			continue
		}
		dir.lock = flock.New(dir.file(lockFile), flock.SetFlag(os.O_RDONLY))
		if abandoned, _ := dir.lock.TryLock(); abandoned {
			_ = dir.remove()
		}
	}
}
