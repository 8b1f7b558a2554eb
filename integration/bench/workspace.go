//go:build unix

package main

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const module = "github.com/eventcontract/eventcontract"

// workspace is a scratch module named "scratch" that sees both of our modules.
type workspace struct {
	dir      string
	checkout string // the root of our repository
	tool     string // the eventcontract command
}

func newWorkspace(dir string) (*workspace, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	checkout, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", module).Output()
	if err != nil {
		return nil, fmt.Errorf("run this in the integration module: %w", err)
	}
	w := &workspace{dir: dir, checkout: strings.TrimSpace(string(checkout)), tool: filepath.Join(dir, "eventcontract")}
	const goMod = "module scratch\n\ngo 1.26.0\n"
	// Folders in the workspace get deleted, so it must not hold anyone's files.
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		if text, _ := os.ReadFile(w.path("go.mod")); string(text) != goMod {
			return nil, fmt.Errorf("%s is not empty, and no earlier run made it", dir)
		}
	}
	if err := errors.Join(
		w.write("go.mod", []byte(goMod)),
		w.write("go.work", fmt.Appendf(nil, "go 1.26.0\n\nuse (\n.\n%q\n%q\n)\n", w.checkout, filepath.Join(w.checkout, "integration"))),
	); err != nil {
		return nil, err
	}
	_, err = w.run(".", nil, "go", "build", "-o", w.tool, module+"/gen/cmd/eventcontract")
	return w, err
}

func (w *workspace) path(name string) string { return filepath.Join(w.dir, name) }

func (w *workspace) write(name string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(w.path(name)), 0o777); err != nil {
		return err
	}
	return os.WriteFile(w.path(name), content, 0o666)
}

// usage is what one command took.
type usage struct{ wall, cpu time.Duration }

// run runs a command in a folder of the workspace. Its error holds the end of
// the command's messages, and of its output unless that goes to stdout.
func (w *workspace) run(dir string, stdout io.Writer, name string, args ...string) (usage, error) {
	var messages bytes.Buffer
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = w.path(dir), &messages, &messages
	cmd.Env = append(cmd.Environ(), "GOWORK="+w.path("go.work"), "GOFLAGS=")
	if stdout != nil {
		cmd.Stdout = stdout
	}
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return usage{}, fmt.Errorf("%s %s: %w\n%s", filepath.Base(name), args[0], err, messages.Bytes()[max(messages.Len()-2000, 0):])
	}
	return usage{time.Since(start), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}, nil
}

// The catalogs that a workspace copies, by their folder there.
var catalogSources = map[string]string{"listo": "schemas", "example": "examples/catalog/schemas"}

// makeCatalog writes a catalog that holds the contracts, with the settings,
// profile and common definitions of one of catalogSources.
func (w *workspace) makeCatalog(dir, source string, contracts []contract) error {
	from, to := filepath.Join(w.checkout, catalogSources[source]), filepath.Join(dir, "schemas")
	if err := os.RemoveAll(w.path(dir)); err != nil {
		return err
	}
	files, err := fs.Glob(os.DirFS(from), "common/*")
	if err != nil {
		return err
	}
	files = append(files, "catalog.json", "envelope.schema.json")
	for _, c := range contracts {
		if c.schema == nil {
			files = append(files, c.folder+"/payload.schema.json", c.folder+"/envelope.schema.json")
		} else if err := w.write(filepath.Join(to, c.folder, "payload.schema.json"), c.schema); err != nil {
			return err
		}
	}
	for _, file := range files {
		text, err := os.ReadFile(filepath.Join(from, file))
		if err == nil {
			err = w.write(filepath.Join(to, file), text)
		}
		if err != nil {
			return err
		}
	}
	if source == "example" {
		return w.write(filepath.Join(to, "envelope.schema.json"), tracedProfile)
	}
	return nil
}

// tracedProfile replaces the example catalog's profile. It declares traceparent.
//
//go:embed testdata/envelope.schema.json
var tracedProfile []byte
