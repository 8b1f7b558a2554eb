package check

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/eventcontract/eventcontract/gen/internal/catalog"
	"github.com/eventcontract/eventcontract/gen/internal/finding"
	"github.com/eventcontract/eventcontract/gen/internal/gitsnapshot"
	"github.com/eventcontract/eventcontract/gen/internal/jsonvalue"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
)

// Base is a catalog as it was where the working tree branched off a git revision.
type Base struct {
	// Notes say in what way the comparison differs from the usual one.
	Notes []string

	ref      string
	original string // the real path of the catalog's folder
	snapshot *gitsnapshot.Snapshot
	tip      *gitsnapshot.Snapshot // the manifests at ref itself; nil if that is the merge base
	catalog  *catalog.Catalog      // nil if the catalog began later
}

// Bases has one Base for each repository that knows the revision. There are
// several only for a catalog inside a submodule.
type Bases []*Base

// OpenBases reads c as it was at the merge base of ref and the working tree.
func OpenBases(c *catalog.Catalog, ref string) (Bases, error) {
	dir, err := filepath.Abs(c.Dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, err
	}
	folders, err := schemaFolders(c, dir)
	if err != nil {
		return nil, err
	}
	repositories, unknown := repositoriesOf(dir)
	var bases Bases
	for _, repository := range repositories {
		commit, err := repository.Commit(ref)
		if err != nil {
			unknown = err
			continue
		}
		b := &Base{ref: ref, original: dir}
		bases = append(bases, b)
		if err := b.open(repository, commit, folders); err != nil {
			return nil, errors.Join(b.explain(err), bases.Close())
		}
	}
	if bases == nil {
		return nil, fmt.Errorf("cannot read the git revision %q; in a shallow clone, fetch it first: %w", ref, unknown)
	}
	return bases, nil
}

// repositoriesOf returns the repository of a catalog's folder and its
// superprojects. If schemas/ belongs to an unrelated repository, it returns that instead.
func repositoriesOf(dir string) ([]gitsnapshot.Repository, error) {
	outer, err := gitsnapshot.Enclosing(dir)
	inner, _ := gitsnapshot.Enclosing(filepath.Join(dir, catalog.SchemasDir))
	if len(inner) > 0 && (len(outer) == 0 || !slices.Contains(inner, outer[0])) {
		return inner, nil
	}
	return outer, err
}

// schemaFolders returns the absolute paths of schemas/ and of the other folders that references lead to now.
func schemaFolders(c *catalog.Catalog, dir string) ([]string, error) {
	referenced, err := catalog.Each(c, func(v *catalog.Version) (folders []string, _ error) {
		for _, d := range v.Documents() {
			for _, f := range d.Files {
				if name := catalog.Rel(c.Dir, f.Path); !strings.HasPrefix(name, catalog.SchemasDir+"/") {
					folders = append(folders, filepath.Join(dir, path.Dir(name)))
				}
			}
		}
		return folders, nil
	})
	folders := append(slices.Concat(referenced...), filepath.Join(dir, catalog.SchemasDir))
	return slices.Compact(slices.Sorted(slices.Values(folders))), err
}

func (b *Base) open(repository gitsnapshot.Repository, tip string, folders []string) (err error) {
	commit, found := repository.MergeBase(tip)
	if !found {
		commit = tip
		b.Notes = append(b.Notes, fmt.Sprintf("git finds no merge base with %s, so its tip is compared; in a shallow clone, run git fetch --unshallow", b.ref))
	}
	// A vendored schema may have no extension.
	b.snapshot, err = repository.Take(commit, folders, func(name string) bool { return jsonvalue.HasKnownExtension(name) || path.Ext(name) == "" })
	if err != nil {
		return err
	}
	for _, name := range b.snapshot.Outside {
		b.Notes = append(b.Notes, fmt.Sprintf("%s leads outside the repository, so the schemas there are not compared with %s", catalog.Rel(b.original, name), b.ref))
	}
	schemas := filepath.Join(b.original, catalog.SchemasDir)
	if commit != tip {
		// The tip serves only to find release numbers that are taken. A submodule may lack its commit.
		b.tip, _ = repository.Take(tip, []string{schemas}, func(name string) bool { return name == schema.ReleaseFile })
	}
	if _, err := os.Stat(filepath.Join(b.snapshot.Path(schemas), schema.CatalogFile)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if b.catalog, err = catalog.Open(b.snapshot.Path(b.original)); err == nil {
		b.catalog.ImportPath = catalog.ImportPath(b.original) // the snapshot has no go.mod
	}
	return err
}

// explain names the revision in an error, and spells its paths from the catalog's folder.
func (b *Base) explain(err error) error {
	text := err.Error()
	if b.snapshot != nil {
		text = strings.ReplaceAll(text, filepath.ToSlash(b.snapshot.Path(b.original))+"/", "")
	}
	return fmt.Errorf("at %s: %s", b.ref, text)
}

// Close removes the temporary copies.
func (bases Bases) Close() (err error) {
	for _, b := range bases {
		for _, s := range []*gitsnapshot.Snapshot{b.snapshot, b.tip} {
			if s != nil {
				err = errors.Join(err, s.Close())
			}
		}
	}
	return err
}

func hasVersion(c *catalog.Catalog, id catalog.ID) bool {
	return c != nil && slices.ContainsFunc(c.Versions, func(e catalog.Entry) bool { return e.ID == id })
}

// load returns a version as it was, with its releases. The version is nil if it
// did not exist or was a draft.
func (b *Base) load(id catalog.ID) (*catalog.Version, []*catalog.Revision, error) {
	if !hasVersion(b.catalog, id) {
		return nil, nil, nil
	}
	old, err := b.catalog.LoadUnchecked(id)
	if err == nil {
		old.Content, err = old.ContentDigest()
	}
	if err != nil {
		return nil, nil, b.explain(err)
	}
	releases, damaged := old.Releases() // if they were damaged then, this change may be the repair
	if old.Policy.Draft && len(releases) == 0 && damaged == nil {
		return nil, nil, nil
	}
	return old, releases, nil
}

// baseline returns the revision that v had, unless there is no need to compare
// with it. The findings are about releases that differ from those in git.
func (b *Base) baseline(v *catalog.Version, releases []*catalog.Revision) (*baseline, []finding.Finding, error) {
	old, before, err := b.load(v.ID)
	findings := b.conflictingReleases(v, releases, before)
	if old == nil || v.Policy.Draft && len(releases) == 0 {
		return nil, findings, err
	}
	if slices.ContainsFunc(releases[min(max(len(before)-1, 0), len(releases)):], func(r *catalog.Revision) bool { return r.Content == old.Content }) {
		return nil, findings, nil // the comparison with that release covers it
	}
	return &baseline{Revision: &old.Revision, number: len(before), ref: b.ref}, findings, nil
}

// conflictingReleases reports the releases that were deleted or replaced, which
// their own digests cannot show, and a number that the other branch has also used.
func (b *Base) conflictingReleases(v *catalog.Version, releases, before []*catalog.Revision) (findings []finding.Finding) {
	report := func(number int, message string) {
		findings = append(findings, finding.New(finding.Start(path.Join(v.ReleaseDir(number), schema.ReleaseFile)), ruleReleaseEdited, "%s", message))
	}
	for i, r := range before {
		if i >= len(releases) {
			report(r.Number, fmt.Sprintf("release %d is not as it is at %s; restore it from there, and release your edit after it", r.Number, b.ref))
		} else if releases[i].Digest != r.Digest {
			report(r.Number, fmt.Sprintf("release %d is not as it is at %s, perhaps because %s", r.Number, b.ref, catalog.MergeAdvice(releases[i].Dir, b.ref)))
		}
	}
	for _, r := range releases[min(len(before), len(releases)):] {
		if other := cmp.Or(b.digestAtTip(r), r.Digest); other != r.Digest {
			report(r.Number, catalog.MergeAdvice(r.Dir, b.ref))
			break
		}
	}
	return findings
}

// digestAtTip returns the digest of the release with the same number at the revision itself, or "".
func (b *Base) digestAtTip(r *catalog.Revision) string {
	if b.tip == nil {
		return ""
	}
	f, err := jsonvalue.ReadFile(b.tip.Path(filepath.Join(b.original, catalog.SchemasDir, r.ID.String(), catalog.ReleasedDir, path.Base(r.Dir), schema.ReleaseFile)))
	if err != nil {
		return ""
	}
	digest, _ := f.Root.Get("digest").Text()
	return digest
}

// deletedVersions reports versions that are gone although they were neither deprecated nor drafts.
func (b *Base) deletedVersions(c *catalog.Catalog) (findings []finding.Finding, err error) {
	if b.catalog == nil {
		return nil, nil
	}
	for _, e := range b.catalog.Versions {
		if hasVersion(c, e.ID) {
			continue
		}
		old, _, err := b.load(e.ID)
		if err != nil {
			return nil, err
		}
		if old != nil && !old.Payload.Root.Deprecated {
			file := c.Path(catalog.SchemasDir, e.ID.String(), path.Base(old.Payload.Files[0].Path))
			findings = append(findings, finding.New(finding.Start(file), ruleVersionDeleted,
				`%s exists at %s; restore it, mark its payload "deprecated": true, and delete it in a later change`, e.ID, b.ref))
		}
	}
	return findings, nil
}
