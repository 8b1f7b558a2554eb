package traffic

import (
	"bufio"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Stdin is the name that stands for standard input.
const Stdin = "-"

var extensions = []string{".json", ".jsonl", ".ndjson"}

// Sources is the files to read.
type Sources struct {
	Paths   []string
	Size    int64 // of them all; 0 if one is a stream
	Skipped int   // files in the folders that have another extension
	Stdin   io.Reader

	read atomic.Int64
}

// Find lists the named files, and the JSON files at any depth in the named folders.
func Find(names []string, stdin io.Reader) (*Sources, error) {
	s := &Sources{Stdin: stdin}
	streams := false
	for _, name := range names {
		if name == Stdin {
			s.Paths, streams = append(s.Paths, name), true
			continue
		}
		info, err := os.Stat(name)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			s.Paths, s.Size, streams = append(s.Paths, name), s.Size+info.Size(), streams || !info.Mode().IsRegular()
		} else if err := s.addFolder(name); err != nil {
			return nil, err
		}
	}
	if streams {
		s.Size = 0
	}
	return s, nil
}

func (s *Sources) addFolder(dir string) error {
	before := len(s.Paths)
	// The separator makes the walk follow dir if it is a symbolic link.
	root := dir + string(filepath.Separator)
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch hidden := err == nil && path != root && entry.Name()[0] == '.'; {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden, err != nil, entry.IsDir():
			return err
		case !slices.Contains(extensions, strings.ToLower(filepath.Ext(path))):
			s.Skipped++
			return nil
		}
		info, err := os.Stat(path)
		if err == nil {
			s.Paths, s.Size = append(s.Paths, path), s.Size+info.Size()
		}
		return err
	})
	if err == nil && len(s.Paths) == before {
		return fmt.Errorf("%s holds no file that ends in %s; name other files one by one", dir, strings.Join(extensions, ", "))
	}
	return err
}

// BytesRead returns how far the reading has come. It may be called at any time.
func (s *Sources) BytesRead() int64 { return s.read.Load() }

// open calls use with the text of one source, as UTF-8 with no byte order mark.
func (s *Sources) open(path string, use func(io.Reader) error) error {
	r := s.Stdin
	if path != Stdin {
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		defer f.Close()
		r = f
	}
	return use(transform.NewReader(bufio.NewReaderSize(countingReader{r, &s.read}, 64<<10), unicode.BOMOverride(transform.Nop)))
}

type countingReader struct {
	io.Reader
	total *atomic.Int64
}

func (c countingReader) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.total.Add(int64(n))
	return n, err
}
