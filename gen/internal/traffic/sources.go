package traffic

import (
	"bufio"
	"compress/gzip"
	"errors"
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

// CaptureNames describes the files that are read from a folder.
const CaptureNames = "*.json, *.jsonl or *.ndjson, with or without .gz"

func isCapture(path string) bool {
	name, compressed := strings.CutSuffix(strings.ToLower(path), ".gz")
	extension := filepath.Ext(name)
	return slices.Contains([]string{".json", ".jsonl", ".ndjson"}, extension) || compressed && extension == ""
}

// Sources lists the files to read.
type Sources struct {
	Paths   []string
	Size    int64 // the total in bytes, or 0 if one source is a stream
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
		} else if err := s.addDirectory(name); err != nil {
			return nil, err
		}
	}
	if streams {
		s.Size = 0
	}
	return s, nil
}

func (s *Sources) addDirectory(dir string) error {
	before := len(s.Paths)
	// The separator makes the walk follow dir if it is a symbolic link.
	root := dir + string(filepath.Separator)
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch hidden := err == nil && path != root && entry.Name()[0] == '.'; {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden, err != nil, entry.IsDir():
			return err
		case !isCapture(path):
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
		return fmt.Errorf("%s holds no file named %s; name other files one by one", dir, CaptureNames)
	}
	return err
}

// BytesRead returns how many bytes have been read. It is safe for concurrent use.
func (s *Sources) BytesRead() int64 { return s.read.Load() }

// open calls use with the text of one source, decompressed, as UTF-8 with no byte order mark.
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
	buffered := bufio.NewReaderSize(countingReader{r, &s.read}, readSize)
	decode := func(r io.Reader) error {
		return use(greedyReader{transform.NewReader(r, unicode.BOMOverride(transform.Nop)), buffered})
	}
	if magic, _ := buffered.Peek(len(gzipMagic)); string(magic) != gzipMagic {
		return decode(buffered)
	}
	decompressed, err := gzip.NewReader(buffered)
	if err == nil {
		err = decode(decompressed)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%s: the gzip data is truncated", displayName(path))
	} else if err != nil {
		return fmt.Errorf("%s: %w", displayName(path), err)
	}
	return nil
}

const gzipMagic = "\x1f\x8b"

func displayName(path string) string {
	if path == Stdin {
		return "<stdin>"
	}
	return filepath.ToSlash(path)
}

// greedyReader joins the short reads of a decoder for as long as the decoder's
// source has bytes in its buffer, so that it returns large pieces and still
// does not wait on a live stream.
type greedyReader struct {
	decoder io.Reader
	source  *bufio.Reader
}

func (g greedyReader) Read(p []byte) (n int, err error) {
	for more := true; more; more = err == nil && n < len(p) && g.source.Buffered() > 0 {
		var read int
		read, err = g.decoder.Read(p[n:])
		n += read
	}
	return n, err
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
