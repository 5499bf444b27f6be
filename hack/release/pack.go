package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"strings"
	"time"
)

// packedAt is the time of every file, so that one commit gives the same archives.
var packedAt = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

func packTar(files fs.FS) ([]byte, error) {
	var packed bytes.Buffer
	compressed := gzip.NewWriter(&packed)
	w := tar.NewWriter(compressed)
	err := addFiles(files, func(name string, mode fs.FileMode, size int) (io.Writer, error) {
		return w, w.WriteHeader(&tar.Header{Name: name, Mode: int64(mode), Size: int64(size), ModTime: packedAt})
	})
	err = errors.Join(err, w.Close(), compressed.Close())
	return packed.Bytes(), err
}

func packZip(files fs.FS) ([]byte, error) {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	err := addFiles(files, func(name string, mode fs.FileMode, _ int) (io.Writer, error) {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: packedAt}
		header.SetMode(mode)
		return w.CreateHeader(header)
	})
	err = errors.Join(err, w.Close())
	return packed.Bytes(), err
}

func addFiles(files fs.FS, create func(name string, mode fs.FileMode, size int) (io.Writer, error)) error {
	return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		mode := fs.FileMode(0o644)
		if strings.HasSuffix(strings.TrimSuffix(name, ".exe"), "fieldmerge") {
			mode = 0o755
		}
		w, err := create(name, mode, len(content))
		if err == nil {
			_, err = w.Write(content)
		}
		return err
	})
}
