package release

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"refit.dev/refit/internal/node/files"
)

const (
	maxUnpacked = 2 << 30
	maxEntries  = 1000
)

// Unpack puts the files of an archive's bin folder into a folder, and returns their names.
func Unpack(archive, folder string) ([]string, error) {
	file, err := os.Open(archive)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	names, err := unpack(file, folder)
	if err != nil {
		return nil, fmt.Errorf("unpacking %s: %w; use an archive as containerd publishes it", filepath.Base(archive), err)
	}
	return names, nil
}

func unpack(compressed io.Reader, folder string) (names []string, err error) {
	plain, err := gzip.NewReader(compressed)
	if err != nil {
		return nil, err
	}
	entries, room := tar.NewReader(plain), int64(maxUnpacked)
	for range maxEntries {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return names, nil
		}
		if err != nil {
			return nil, err
		}
		parent, name := path.Split(path.Clean(entry.Name))
		room -= entry.Size
		switch {
		// A backslash or a colon is refused on every system, so that a test anywhere shows what Windows does.
		case !filepath.IsLocal(entry.Name) || strings.ContainsAny(entry.Name, `\:`):
			return nil, fmt.Errorf("the entry %q escapes its folder", entry.Name)
		case entry.Typeflag != tar.TypeReg && entry.Typeflag != tar.TypeDir:
			return nil, fmt.Errorf("the entry %q is a link or a device", entry.Name)
		case room < 0:
			return nil, errors.New("it holds more than 2 GiB")
		case entry.Typeflag == tar.TypeReg && parent == "bin/":
			if err := files.Write(filepath.Join(folder, name), entries, 0o755); err != nil {
				return nil, err
			}
			names = append(names, name)
		}
	}
	return nil, fmt.Errorf("it has %d entries or more", maxEntries)
}
