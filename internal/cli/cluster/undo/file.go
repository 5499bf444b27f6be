// Package undo keeps the record of changes to managedFields that lets them be
// taken back.
//
// An undo file is JSON Lines: a header that names the format and its version,
// then one Record a line. It is only ever appended to, so a crash can damage
// nothing but its last line, whose change was never sent.
package undo

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	utiljson "k8s.io/apimachinery/pkg/util/json"
)

const (
	formatName    = "fieldmerge-undo"
	formatVersion = 1
)

type header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

// Record is one change to the managedFields of one object.
type Record struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Resource   string `json:"resource"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
	UID        string `json:"uid"`
	// ResourceVersion is that of the object that had the entries Before.
	ResourceVersion string `json:"resourceVersion"`
	// Retry says that the previous record of this object met a conflict and
	// was never written.
	Retry  bool  `json:"retry,omitempty"`
	Before []any `json:"before"`
	After  []any `json:"after"`
}

// ObjectWith returns as much of the object as the record knows, with the given entries.
func (r Record) ObjectWith(entries []any) map[string]any {
	return map[string]any{"metadata": map[string]any{"resourceVersion": r.ResourceVersion, "managedFields": entries}}
}

// Place says where in its file a record is.
type Place struct {
	offset int64
	length int
}

// File is an open undo file.
type File struct {
	file *os.File
	end  int64
}

// Append opens a file for more records, and creates it if need be. It refuses a
// file that holds anything else.
func Append(path string) (*File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	f := &File{file: file}
	if err := f.prepare(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return f, nil
}

func (f *File) prepare() error {
	info, err := f.file.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s: an undo file must be a regular file", f.file.Name())
	}
	if info.Size() == 0 {
		_, err := f.add(header{Format: formatName, Version: formatVersion})
		return err
	}
	if _, err := f.scan(func(Record, Place) {}); err != nil {
		return err
	}
	if err := f.file.Truncate(f.end); err != nil {
		return err
	}
	last := make([]byte, 1)
	if _, err := f.file.ReadAt(last, f.end-1); err != nil || last[0] == '\n' {
		return err
	}
	_, err = f.write([]byte("\n"))
	return err
}

// Add appends a record. It is safe from a crash only after Sync.
func (f *File) Add(record Record) (Place, error) { return f.add(record) }

func (f *File) add(line any) (Place, error) {
	data, err := json.Marshal(line)
	if err != nil {
		return Place{}, err
	}
	return f.write(append(data, '\n'))
}

func (f *File) write(data []byte) (Place, error) {
	if _, err := f.file.WriteAt(data, f.end); err != nil {
		return Place{}, err
	}
	place := Place{offset: f.end, length: len(data)}
	f.end += int64(len(data))
	return place, nil
}

// Sync puts the records on the disk.
func (f *File) Sync() error { return f.file.Sync() }

// Close closes the file.
func (f *File) Close() error { return f.file.Close() }

// Read returns the record at a place.
func (f *File) Read(place Place) (Record, error) {
	line := make([]byte, place.length)
	if _, err := f.file.ReadAt(line, place.offset); err != nil {
		return Record{}, fmt.Errorf("%s: %w", f.file.Name(), err)
	}
	return decodeRecord(line)
}

// Index lists a file's records by object.
type Index struct {
	// Objects holds the places of each object's records, oldest first.
	Objects [][]Place
	// Torn tells that the last line was cut short, and is left out.
	Torn bool
}

// Open checks a whole file, and opens it for reading.
func Open(path string) (*File, Index, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, Index{}, err
	}
	f := &File{file: file}
	var index Index
	byUID := map[string]int{}
	index.Torn, err = f.scan(func(record Record, place Place) {
		i, seen := byUID[record.UID]
		switch {
		case !seen:
			byUID[record.UID] = len(index.Objects)
			index.Objects = append(index.Objects, []Place{place})
		case record.Retry:
			index.Objects[i][len(index.Objects[i])-1] = place
		default:
			index.Objects[i] = append(index.Objects[i], place)
		}
	})
	if err != nil {
		return nil, Index{}, errors.Join(err, file.Close())
	}
	return f, index, nil
}

// scan visits every record, and leaves f.end after the last sound line.
func (f *File) scan(visit func(Record, Place)) (torn bool, err error) {
	reader := bufio.NewReader(f.file)
	first, err := reader.ReadSlice('\n')
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
		return false, err
	}
	if err := checkHeader(first); err != nil {
		return false, fmt.Errorf("%s: %w", f.file.Name(), err)
	}
	f.end = int64(len(first))
	for number := 2; ; number++ {
		line, err := reader.ReadBytes('\n')
		last := errors.Is(err, io.EOF)
		if err != nil && !last {
			return false, err
		}
		if len(bytes.TrimSpace(line)) > 0 {
			if last && !json.Valid(line) {
				return true, nil
			}
			record, err := decodeRecord(line)
			if err != nil {
				return false, fmt.Errorf("%s:%d: %w", f.file.Name(), number, err)
			}
			visit(record, Place{offset: f.end, length: len(line)})
		}
		f.end += int64(len(line))
		if last {
			return false, nil
		}
	}
}

func checkHeader(line []byte) error {
	var h header
	if json.Unmarshal(bytes.TrimPrefix(line, []byte("\ufeff")), &h) != nil || h.Format != formatName || h.Version < 1 {
		return errors.New("not an undo file of fieldmerge")
	}
	if h.Version > formatVersion {
		return fmt.Errorf("undo format %d needs a newer fieldmerge; this one reads up to %d", h.Version, formatVersion)
	}
	return nil
}

func decodeRecord(line []byte) (Record, error) {
	var r Record
	if err := utiljson.Unmarshal(line, &r); err != nil {
		return Record{}, fmt.Errorf("damaged record: %w", err)
	}
	if r.APIVersion == "" || r.Kind == "" || r.Resource == "" || r.Name == "" || r.UID == "" {
		return Record{}, errors.New("damaged record: it needs apiVersion, kind, resource, name and uid")
	}
	return r, nil
}
