package dist

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"time"
)

// file is an entry of a tar archive.
type file struct {
	tar.Header
	data []byte
}

// entry has a fixed time and owner, so that two builds give the same bytes.
func entry(kind byte, name string, mode int64, data []byte) file {
	return file{tar.Header{Typeflag: kind, Name: name, Mode: mode, Size: int64(len(data)), ModTime: time.Unix(0, 0)}, data}
}

func regular(name string, data []byte) file    { return entry(tar.TypeReg, name, 0o644, data) }
func executable(name string, data []byte) file { return entry(tar.TypeReg, name, 0o755, data) }
func directory(name string) file               { return entry(tar.TypeDir, name+"/", 0o755, nil) }

func pack(files []file) ([]byte, error) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for _, f := range files {
		if err := writer.WriteHeader(&f.Header); err != nil {
			return nil, err
		}
		if _, err := writer.Write(f.data); err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return archive.Bytes(), err
}

func unpack(archive io.Reader) ([]file, error) {
	var files []file
	reader := tar.NewReader(archive)
	for {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		}
		if err != nil {
			return nil, err
		}
		data, err := io.ReadAll(reader)
		if err != nil {
			return nil, err
		}
		files = append(files, file{*header, data})
	}
}
