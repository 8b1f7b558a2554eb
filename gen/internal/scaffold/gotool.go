package scaffold

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
)

// The module that the probe reflects with. A test keeps the version equal to the one in go.mod.
const (
	reflectorModule  = "github.com/invopop/jsonschema"
	reflectorVersion = "v0.14.0"
)

// goTool runs the go command in the user's module or workspace.
type goTool struct {
	buildFlags []string
	env        []string // in addition to this process's
}

// newGoTool returns a go command that can import the reflector. If the user's
// module does not require it, the command uses a copy of go.mod or go.work in
// the scratch folder, so that the user's own files stay as they are.
func newGoTool(scratch string) (goTool, error) {
	var plain goTool
	out, err := plain.run(nil, "env", "GOWORK", "GOMOD")
	if err != nil {
		return plain, err
	}
	workFile, modFile, _ := strings.Cut(string(out), "\n")
	if workFile != "" && workFile != "off" {
		return workspaceTool(scratch, workFile)
	}
	if modFile = strings.TrimSpace(modFile); filepath.Base(modFile) != "go.mod" {
		return plain, errors.New("--from-go must run in a Go module")
	}
	if _, err := os.Stat(filepath.Join(filepath.Dir(modFile), "vendor")); err == nil {
		if _, err := plain.run(nil, "list", "-mod=vendor", "-deps", reflectorModule); err == nil {
			return plain, nil
		}
	}
	return moduleTool(scratch, modFile)
}

func moduleTool(scratch, modFile string) (goTool, error) {
	copied := filepath.Join(scratch, "go.mod")
	tool := goTool{buildFlags: []string{"-mod=mod", "-modfile", copied}}
	err := errors.Join(copyFile(modFile, copied), copyFile(strings.TrimSuffix(modFile, "mod")+"sum", filepath.Join(scratch, "go.sum")))
	if err == nil {
		_, err = goTool{}.run(nil, "mod", "edit", "-require", reflectorModule+"@"+reflectorVersion, copied)
	}
	return tool, err
}

// workspaceTool adds a module that requires the reflector to a copy of the workspace, where -modfile is not allowed.
func workspaceTool(scratch, workFile string) (goTool, error) {
	text, err := os.ReadFile(workFile)
	if err != nil {
		return goTool{}, err
	}
	work, err := modfile.ParseWork(workFile, text, nil)
	if err != nil {
		return goTool{}, err
	}
	absolute := func(dir string) string {
		if filepath.IsAbs(dir) {
			return dir
		}
		return filepath.Join(filepath.Dir(workFile), dir)
	}
	uses := []*modfile.Use{{Path: scratch}}
	for _, use := range work.Use {
		uses = append(uses, &modfile.Use{Path: absolute(use.Path)})
	}
	work.SetUse(uses)
	for _, r := range slices.Clone(work.Replace) {
		if r.New.Version == "" {
			err = errors.Join(err, work.AddReplace(r.Old.Path, r.Old.Version, absolute(r.New.Path), ""))
		}
	}
	work.Cleanup()
	helper := "module eventcontract.invalid/draft\n\ngo 1.18\n\nrequire " + reflectorModule + " " + reflectorVersion + "\n"
	copied := filepath.Join(scratch, "go.work")
	return goTool{buildFlags: []string{"-mod=readonly"}, env: []string{"GOWORK=" + copied}}, errors.Join(
		err,
		os.WriteFile(copied, modfile.Format(work.Syntax), 0o666),
		os.WriteFile(filepath.Join(scratch, "go.mod"), []byte(helper), 0o666),
		copyFile(workFile+".sum", copied+".sum"),
	)
}

// copyFile copies a file if it exists.
func copyFile(from, to string) error {
	text, err := os.ReadFile(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return os.WriteFile(to, text, 0o666)
}

// run runs a subcommand and returns its output. Its error is what the go command printed.
func (t goTool) run(stdin []byte, subcommand string, args ...string) ([]byte, error) {
	cmd := exec.Command("go", slices.Concat([]string{subcommand}, t.buildFlags, args)...)
	cmd.Stdin, cmd.Env = bytes.NewReader(stdin), append(os.Environ(), t.env...)
	out, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, errors.New(strings.TrimSuffix(string(bytes.TrimSpace(failed.Stderr)), "\nexit status 1"))
	}
	return out, err
}
