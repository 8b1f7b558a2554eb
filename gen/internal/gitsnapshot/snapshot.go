package gitsnapshot

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxLinks is how many symbolic links one path may lead through, as in Linux.
const maxLinks = 40

// Snapshot is a temporary copy of some folders as they were in a commit.
type Snapshot struct {
	// Outside lists the paths that lead out of the repository. They have no
	// history, so the copy shows them as they are now.
	Outside []string

	dir     string
	root    *node
	wanted  func(name string) bool
	readers map[Repository]*objectReader
}

// node is a file or a folder in the commit.
type node struct {
	treeEntry
	repository Repository // the one that stores it
	path       string     // where a checkout puts it
	parent     *node
	children   []*node
	outside    bool // only path is set
	copying    bool // it is being copied, so a link to it is a loop
}

func (n *node) isFolder() bool { return n.mode == modeTree || n.mode == modeSubmodule }

// Take copies the files below folders whose names are wanted. The folders have
// absolute paths, are sorted, and need not exist in the commit.
func (r Repository) Take(commit string, folders []string, wanted func(name string) bool) (*Snapshot, error) {
	dir, err := os.MkdirTemp("", "eventcontract-")
	if err != nil {
		return nil, err
	}
	s := &Snapshot{
		dir: dir, wanted: wanted, readers: map[Repository]*objectReader{},
		root: &node{treeEntry: treeEntry{mode: modeTree, id: commit}, repository: r, path: string(r)},
	}
	for _, folder := range folders {
		if err == nil {
			err = s.copyFolder(folder)
		}
	}
	for _, reader := range s.readers {
		err = errors.Join(err, reader.close())
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.root = nil
	return s, nil
}

// Path returns where the copy of an absolute path is.
func (s *Snapshot) Path(original string) string {
	return filepath.Join(s.dir, strings.TrimPrefix(original, filepath.VolumeName(original)))
}

// Close removes the copy.
func (s *Snapshot) Close() error { return os.RemoveAll(s.dir) }

func (s *Snapshot) copyFolder(folder string) error {
	if _, err := os.Lstat(s.Path(folder)); err == nil {
		return nil // it is inside a folder that was copied
	}
	if _, inside := s.locate(folder); !inside {
		return s.linkFiles(folder)
	}
	n, err := s.resolve(s.root, folder, maxLinks)
	if n == nil {
		return err
	}
	return s.copy(n, folder)
}

// linkFiles links to the files in a folder outside the repository. It leaves
// out subfolders, because one of them may hold the repository itself.
func (s *Snapshot) linkFiles(folder string) error {
	s.Outside = append(s.Outside, folder)
	entries, err := os.ReadDir(folder)
	err = errors.Join(err, os.MkdirAll(s.Path(folder), 0o777))
	for _, entry := range entries {
		file := filepath.Join(folder, entry.Name())
		if info, missing := os.Stat(file); missing == nil && info.Mode().IsRegular() && s.wanted(entry.Name()) {
			err = errors.Join(err, os.Symlink(file, s.Path(file)))
		}
	}
	return err
}

// copy writes what n holds to the copy of a path.
func (s *Snapshot) copy(n *node, path string) error {
	switch {
	case n.outside:
		s.Outside = append(s.Outside, path)
		return errors.Join(os.MkdirAll(filepath.Dir(s.Path(path)), 0o777), os.Symlink(n.path, s.Path(path)))
	case n.isFolder() && !n.copying:
		return s.copyChildren(n, path)
	case n.isFolder() || !s.wanted(filepath.Base(path)):
		return nil
	}
	content, err := s.content(n)
	if err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(filepath.Dir(s.Path(path)), 0o777), os.WriteFile(s.Path(path), content, 0o666))
}

func (s *Snapshot) copyChildren(folder *node, path string) error {
	folder.copying = true
	defer func() { folder.copying = false }()
	children, err := s.list(folder)
	if err != nil {
		return err
	}
	for _, child := range children {
		if !filepath.IsLocal(child.name) {
			continue
		}
		target, err := s.follow(child, maxLinks)
		if target != nil {
			err = s.copy(target, filepath.Join(path, child.name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// resolve returns what a path leads to from a folder, and nil if it leads nowhere.
func (s *Snapshot) resolve(from *node, path string, links int) (*node, error) {
	if filepath.IsAbs(path) {
		relative, inside := s.locate(path)
		if !inside {
			return outside(path), nil
		}
		from, path = s.root, relative
	}
	name, rest, more := strings.Cut(filepath.ToSlash(path), "/")
	next := from
	switch {
	case from.outside:
		return outside(filepath.Join(from.path, path)), nil
	case name == ".." && from == s.root:
		return s.resolve(from, filepath.Join(from.path, path), links)
	case name == "..":
		next = from.parent
	case name != "." && name != "":
		children, err := s.list(from)
		i := slices.IndexFunc(children, func(child *node) bool { return child.name == name })
		if i < 0 {
			return nil, err
		}
		if next, err = s.follow(children[i], links); next == nil {
			return nil, err
		}
	}
	if !more {
		return next, nil
	}
	return s.resolve(next, strings.TrimLeft(rest, "/"), links)
}

// locate returns an absolute path relative to the repository, and false if it is not in there.
func (s *Snapshot) locate(path string) (string, bool) {
	target, _ := filepath.EvalSymlinks(path) // the path may reach the repository through a link
	for _, candidate := range []string{path, target} {
		if relative, err := filepath.Rel(s.root.path, candidate); err == nil && filepath.IsLocal(relative) {
			return relative, true
		}
	}
	return "", false
}

func outside(path string) *node {
	if _, err := os.Stat(path); err != nil {
		return nil
	}
	return &node{path: path, outside: true}
}

// follow returns the target of a symbolic link, and any other node as it is.
func (s *Snapshot) follow(n *node, links int) (*node, error) {
	if n.mode != modeSymlink {
		return n, nil
	}
	target, err := s.content(n)
	if err != nil || links == 0 {
		return nil, err
	}
	return s.resolve(n.parent, string(target), links-1)
}

// list returns the children of a folder.
func (s *Snapshot) list(folder *node) ([]*node, error) {
	if folder.children != nil || !folder.isFolder() {
		return folder.children, nil
	}
	repository := folder.repository
	if folder.mode == modeSubmodule {
		if repository = Repository(folder.path); !repository.isCheckedOut() {
			return nil, fmt.Errorf("the submodule at %s is not checked out; run git submodule update --init", folder.path)
		}
	}
	reader, err := s.reader(repository)
	if err != nil {
		return nil, err
	}
	entries, err := reader.readTree(folder.id)
	for _, entry := range entries {
		folder.children = append(folder.children, &node{treeEntry: entry, repository: repository, path: filepath.Join(folder.path, entry.name), parent: folder})
	}
	return folder.children, err
}

func (s *Snapshot) content(n *node) ([]byte, error) {
	reader, err := s.reader(n.repository)
	if err != nil {
		return nil, err
	}
	_, content, err := reader.read(n.id)
	return content, err
}

func (s *Snapshot) reader(r Repository) (*objectReader, error) {
	if s.readers[r] == nil {
		reader, err := newObjectReader(r)
		if err != nil {
			return nil, err
		}
		s.readers[r] = reader
	}
	return s.readers[r], nil
}
