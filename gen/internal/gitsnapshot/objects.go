package gitsnapshot

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os/exec"
)

// objectReader reads the objects of one repository through `git cat-file --batch`.
type objectReader struct {
	cmd      *exec.Cmd
	requests io.WriteCloser
	replies  *bufio.Reader
}

func newObjectReader(r Repository) (*objectReader, error) {
	cmd := r.command("cat-file", "--batch")
	requests, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	replies, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &objectReader{cmd, requests, bufio.NewReader(replies)}, cmd.Start()
}

func (o *objectReader) close() error { return errors.Join(o.requests.Close(), o.cmd.Wait()) }

// read returns the id and the content of the object with a name.
func (o *objectReader) read(name string) (id string, content []byte, err error) {
	if _, err := fmt.Fprintln(o.requests, name); err != nil {
		return "", nil, err
	}
	header, err := o.replies.ReadString('\n')
	if err != nil {
		return "", nil, err
	}
	var kind string
	var size int
	if _, err := fmt.Sscanf(header, "%s %s %d\n", &id, &kind, &size); err != nil {
		return "", nil, fmt.Errorf("the repository at %s does not have the object %s; run git fetch there", o.cmd.Dir, name)
	}
	content = make([]byte, size+1) // a newline follows it
	_, err = io.ReadFull(o.replies, content)
	return id, content[:size], err
}

// The modes of tree entries, other than those of regular files.
const (
	modeTree      = "40000"
	modeSymlink   = "120000"
	modeSubmodule = "160000"
)

type treeEntry struct{ mode, name, id string }

// readTree returns the entries of a tree, or of a commit's tree.
func (o *objectReader) readTree(name string) ([]treeEntry, error) {
	id, content, err := o.read(name + "^{tree}")
	if err != nil {
		return nil, err
	}
	var entries []treeEntry
	for idSize := len(id) / 2; len(content) > 0; { // each entry is: mode, space, name, NUL, binary id
		header, rest, _ := bytes.Cut(content, []byte{0})
		if len(rest) < idSize {
			return nil, fmt.Errorf("the git tree %s is damaged", id)
		}
		mode, name, _ := bytes.Cut(header, []byte(" "))
		entries = append(entries, treeEntry{string(mode), string(name), hex.EncodeToString(rest[:idSize])})
		content = rest[idSize:]
	}
	return entries, nil
}
