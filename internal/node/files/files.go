// Package files reads what users saved, and writes so that a killed process leaves the old content or the new.
package files

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxText = 1 << 20
	// unfinished is fixed, so that Remove finds what a killed Write left.
	unfinished = ".refit-new"
)

// Text reads up to 1 MiB as UTF-8. Windows PowerShell's > writes UTF-16.
func Text(from io.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(from, unicode.BOMOverride(unicode.UTF8.NewDecoder())), maxText+1))
	if len(text) > maxText {
		return nil, errors.New("it is larger than 1 MiB")
	}
	return text, err
}

// ReadText is Text for a file.
func ReadText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	text, err := Text(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}

// Write replaces a file by rename.
func Write(path string, content io.Reader, mode fs.FileMode) error {
	file, err := os.OpenFile(path+unfinished, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}

// Copy replaces a file by a copy of another. Unlike a moved file, the copy inherits its new folder's access list.
func Copy(to, from string) error {
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return Write(to, file, info.Mode().Perm())
}

// Remove deletes a file, if it is there, and what an interrupted Write left.
func Remove(path string) error {
	for _, each := range []string{path + unfinished, path} {
		if err := os.Remove(each); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Exists is true also when in doubt.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// Holds reports whether a file has exactly this content.
func Holds(path string, content []byte) bool {
	found, err := os.ReadFile(path)
	return err == nil && bytes.Equal(found, content)
}
