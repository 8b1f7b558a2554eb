package check

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/eventcontract/eventcontract/gen/internal/catalog"
	"github.com/eventcontract/eventcontract/gen/internal/finding"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
)

// Past is a catalog as it was at a git revision, copied into a temporary
// folder. A nil *Past has no versions.
type Past struct {
	ref      string
	dir      string
	versions map[catalog.ID]*catalog.Version
}

// OpenPast reads c as it was at ref. A revision from before the catalog began is fine.
func OpenPast(c *catalog.Catalog, ref string) (*Past, error) {
	tree, err := git(c.Dir, nil, "rev-parse", "--verify", "--end-of-options", ref+"^{tree}")
	if err != nil {
		return nil, fmt.Errorf("cannot read the git revision %q; in a shallow clone, fetch it first: %w", ref, err)
	}
	prefix, err := git(c.Dir, nil, "rev-parse", "--show-prefix")
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "eventcontract-")
	if err != nil {
		return nil, err
	}
	p := &Past{ref: ref, dir: filepath.ToSlash(dir), versions: map[catalog.ID]*catalog.Version{}}
	if err := p.load(c, string(bytes.TrimSpace(tree)), strings.TrimSuffix(string(prefix), "\n")); err != nil {
		return nil, errors.Join(fmt.Errorf("at %s: %s", ref, strings.ReplaceAll(err.Error(), p.dir+"/", "")), p.Close())
	}
	return p, nil
}

// Close removes the copy.
func (p *Past) Close() error { return os.RemoveAll(p.dir) }

func (p *Past) load(c *catalog.Catalog, tree, prefix string) error {
	// References may leave schemas/, so the folders that they lead to now are copied as well.
	folders := []string{path.Join(prefix, catalog.SchemasDir)}
	for _, v := range c.Versions {
		for _, d := range v.Documents() {
			for _, f := range d.Files {
				if folder := path.Join(prefix, path.Dir(catalog.Rel(c.Dir, f.Path))); filepath.IsLocal(folder) && !strings.HasPrefix(folder, folders[0]+"/") && !slices.Contains(folders, folder) {
					folders = append(folders, folder)
				}
			}
		}
	}
	if err := p.extract(c.Dir, tree, folders); err != nil {
		return err
	}
	if _, err := os.Stat(path.Join(p.dir, folders[0], schema.CatalogFile)); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	old, err := catalog.Open(path.Join(p.dir, prefix))
	if err != nil {
		return err
	}
	for _, v := range old.Versions {
		p.versions[v.ID] = v
		if _, v.Digest, err = v.Freeze(); err != nil { // with it, an unchanged version needs no comparing
			return err
		}
	}
	return nil
}

// extract copies the JSON files below folders out of a git tree. A vendored one may have no extension.
func (p *Past) extract(repository, tree string, folders []string) error {
	listing, err := git(repository, nil, append([]string{"--literal-pathspecs", "ls-tree", "-r", "-z", "--full-tree", tree, "--"}, folders...)...)
	if err != nil {
		return err
	}
	var names []string
	var objects bytes.Buffer
	for entry := range strings.SplitSeq(string(listing), "\x00") { // <mode> <type> <object> TAB <name>
		if about, name, _ := strings.Cut(entry, "\t"); filepath.IsLocal(name) && (path.Ext(name) == ".json" || path.Ext(name) == "" && strings.Contains(about, " blob ")) {
			names = append(names, name)
			fmt.Fprintf(&objects, "%s:%s\n", tree, name)
		}
	}
	contents, err := git(repository, &objects, "cat-file", "--batch", "--follow-symlinks")
	if err != nil {
		return err
	}
	r := bufio.NewReader(bytes.NewReader(contents))
	for _, name := range names {
		var object string
		var size int
		if _, err := fmt.Fscanf(r, "%s blob %d\n", &object, &size); err != nil {
			return fmt.Errorf("%s is not a file in the repository", name)
		}
		text := make([]byte, size+1) // a newline follows it
		_, err := io.ReadFull(r, text)
		file := path.Join(p.dir, name)
		if err = errors.Join(err, os.MkdirAll(path.Dir(file), 0o777), os.WriteFile(file, text[:size], 0o666)); err != nil {
			return err
		}
	}
	return nil
}

func git(dir string, stdin io.Reader, args ...string) ([]byte, error) {
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Stdin = dir, stdin
	out, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("git: %s", bytes.TrimSpace(failed.Stderr))
	}
	return out, err
}

func (p *Past) version(id catalog.ID) *catalog.Version {
	if p == nil {
		return nil
	}
	return p.versions[id]
}

// deletedVersions reports versions that are gone although they had not been deprecated.
func (p *Past) deletedVersions(c *catalog.Catalog) []finding.Finding {
	if p == nil {
		return nil
	}
	gone := maps.Clone(p.versions)
	for _, v := range c.Versions {
		delete(gone, v.ID)
	}
	var findings []finding.Finding
	for id, old := range gone {
		if !old.Payload.Root.Deprecated {
			findings = append(findings, finding.New(finding.Start(c.Path(catalog.SchemasDir, id.String(), schema.PayloadFile)), ruleVersionDeleted,
				`%s exists at %s; restore it, mark its payload "deprecated": true, and delete it in a later change`, id, p.ref))
		}
	}
	return findings
}

// rewrittenReleases reports releases that were deleted or made anew, which their own digests cannot show.
func (p *Past) rewrittenReleases(old, v *catalog.Version, releases []*catalog.Revision) []finding.Finding {
	before, _ := old.Releases() // if they were broken then, this change may well be the repair
	var findings []finding.Finding
	for i, r := range before {
		if i >= len(releases) || releases[i].Digest != r.Digest {
			findings = append(findings, finding.New(finding.Start(path.Join(v.ReleaseDir(r.Number), schema.ReleaseFile)), ruleReleaseEdited,
				"release %d is not as it is at %s; restore it from there, and release your edit after it", r.Number, p.ref))
		}
	}
	return findings
}
