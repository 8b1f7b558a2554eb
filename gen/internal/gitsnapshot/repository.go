// Package gitsnapshot copies folders out of a git commit as a checkout would
// show them, through symbolic links and into submodules.
package gitsnapshot

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Repository is a git repository, named by the real path of its working tree.
type Repository string

// Enclosing returns the repository that holds dir, followed by each one that
// has the one before it as a submodule.
func Enclosing(dir string) ([]Repository, error) {
	var repositories []Repository
	top, err := Repository(dir).git("rev-parse", "--show-toplevel")
	for err == nil && top != "" {
		if top, err = filepath.EvalSymlinks(top); err == nil {
			repositories = append(repositories, Repository(top))
			top, err = Repository(top).git("rev-parse", "--show-superproject-working-tree")
		}
	}
	return repositories, err
}

// Commit returns the id of the commit that a revision such as origin/main names.
func (r Repository) Commit(revision string) (string, error) {
	return r.git("rev-parse", "--verify", "--end-of-options", revision+"^{commit}")
}

// MergeBase returns the latest commit that the working tree shares with a
// commit, and false if git knows none, as in a shallow clone.
func (r Repository) MergeBase(commit string) (string, bool) {
	args := []string{"merge-base", commit, "HEAD"}
	if merging, err := r.Commit("MERGE_HEAD"); err == nil {
		args = append(args, merging)
	}
	base, err := r.git(args...)
	return base, err == nil
}

func (r Repository) command(args ...string) *exec.Cmd {
	cmd := exec.Command("git", args...)
	cmd.Dir = string(r)
	// Git sets these for its hooks. They would override the choice of repository.
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	})
	return cmd
}

func (r Repository) git(args ...string) (string, error) {
	out, err := r.command(args...).Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", fmt.Errorf("git: %s", bytes.TrimSpace(failed.Stderr))
	}
	return strings.TrimSuffix(string(out), "\n"), err
}

// isCheckedOut reports whether a submodule's folder holds its repository.
func (r Repository) isCheckedOut() bool {
	_, err := os.Stat(filepath.Join(string(r), ".git"))
	return err == nil
}
