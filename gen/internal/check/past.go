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
	catalog  *catalog.Catalog
	versions map[catalog.ID]bool
}

// OpenPast reads c as it was at ref. A revision from before the catalog began is fine.
func OpenPast(c *catalog.Catalog, ref string) (*Past, error) {
	tree, err := git(c.Dir, nil, "rev-parse", "--verify", "--end-of-options", ref+"^{tree}")
	if err != nil {
		return nil, fmt.Errorf("cannot read the git revision %q; in a shallow clone, fetch it first: %w", ref, err)
	}
	line, err := git(c.Dir, nil, "rev-parse", "--show-prefix")
	if err != nil {
		return nil, err
	}
	prefix := strings.TrimSuffix(string(line), "\n")
	folders, err := schemaFolders(c, prefix)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "eventcontract-")
	if err != nil {
		return nil, err
	}
	p := &Past{ref: ref, dir: filepath.ToSlash(dir), versions: map[catalog.ID]bool{}}
	if err := p.load(c, string(bytes.TrimSpace(tree)), prefix, folders); err != nil {
		return nil, errors.Join(p.explain(err), p.Close())
	}
	return p, nil
}

// explain spells the paths in an error as the repository does.
func (p *Past) explain(err error) error {
	return fmt.Errorf("at %s: %s", p.ref, strings.ReplaceAll(err.Error(), p.dir+"/", ""))
}

// Close removes the copy.
func (p *Past) Close() error { return os.RemoveAll(p.dir) }

// schemaFolders returns schemas/ and the folders outside it that references lead to now, from the root of the repository.
func schemaFolders(c *catalog.Catalog, prefix string) ([]string, error) {
	schemas := path.Join(prefix, catalog.SchemasDir)
	outside, err := catalog.Each(c, func(v *catalog.Version) (folders []string, _ error) {
		for _, d := range v.Documents() {
			for _, f := range d.Files {
				if folder := path.Join(prefix, path.Dir(catalog.Rel(c.Dir, f.Path))); filepath.IsLocal(folder) && !strings.HasPrefix(folder, schemas+"/") {
					folders = append(folders, folder)
				}
			}
		}
		return folders, nil
	})
	return slices.Compact(slices.Sorted(slices.Values(append(slices.Concat(outside...), schemas)))), err
}

func (p *Past) load(c *catalog.Catalog, tree, prefix string, folders []string) error {
	if err := p.extract(c.Dir, tree, folders); err != nil {
		return err
	}
	if _, err := os.Stat(path.Join(p.dir, prefix, catalog.SchemasDir, schema.CatalogFile)); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	old, err := catalog.Open(path.Join(p.dir, prefix))
	if err != nil {
		return err
	}
	p.catalog = old
	for _, e := range old.Versions {
		p.versions[e.ID] = true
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

// version loads a version as it was, and returns nil if there was none.
func (p *Past) version(id catalog.ID) (*catalog.Version, error) {
	if p == nil || !p.versions[id] {
		return nil, nil
	}
	v, err := p.catalog.Load(id)
	if err == nil {
		v.Content, err = v.ContentDigest() // with it, an unchanged version needs no comparing
	}
	if err != nil {
		return nil, p.explain(err)
	}
	return v, nil
}

// deletedVersions reports versions that are gone although they had not been deprecated.
func (p *Past) deletedVersions(c *catalog.Catalog) ([]finding.Finding, error) {
	if p == nil {
		return nil, nil
	}
	gone := maps.Clone(p.versions)
	for _, e := range c.Versions {
		delete(gone, e.ID)
	}
	var findings []finding.Finding
	for id := range gone {
		old, err := p.version(id)
		if err != nil {
			return nil, err
		}
		if !old.Payload.Root.Deprecated {
			findings = append(findings, finding.New(finding.Start(c.Path(catalog.SchemasDir, id.String(), schema.PayloadFile)), ruleVersionDeleted,
				`%s exists at %s; restore it, mark its payload "deprecated": true, and delete it in a later change`, id, p.ref))
		}
	}
	return findings, nil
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
