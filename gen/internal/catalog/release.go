package catalog

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/eventcontract/eventcontract/gen/internal/schema"
)

// releaseFormat is the layout of released/<n>/ that manifest describes.
const releaseFormat = 1

// manifest is the release.json of a frozen revision. Its paths start in the revision's folder.
type manifest struct {
	Format   int               `json:"format"`
	Type     string            `json:"type"`
	Name     string            `json:"name"`
	Profiles []string          `json:"profiles"`
	Files    map[string]string `json:"files"`  // the digest of each file's text
	Digest   string            `json:"digest"` // of all the above
}

// digest takes text from schema.ReadText, so neither line endings nor the encoding affect it.
func digest(text []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(text)) }

func (m *manifest) sum() string {
	lines := append([]string{strconv.Itoa(m.Format), m.Type, m.Name}, m.Profiles...)
	for _, name := range slices.Sorted(maps.Keys(m.Files)) {
		lines = append(lines, m.Files[name]+" "+name)
	}
	return digest([]byte(strings.Join(lines, "\n")))
}

// snapshot is the files of a release, with their digest. They refer only to
// each other: shared files are copied into refs/.
type snapshot struct {
	files map[string][]byte
	sum   string
}

// Sum returns the digest that a release of the version would have now.
func (v *Version) Sum() (string, error) {
	now, err := v.frozen()
	return now.sum, err
}

func (v *Version) freeze() (snapshot, error) {
	place := func(file string) string {
		if name := Rel(v.Dir, file); name == schema.PayloadFile || name == ProfileFile {
			return name
		}
		return path.Join("refs", strings.ReplaceAll(Rel(v.catalog.Path(SchemasDir), file), "../", "_up/"))
	}
	m := manifest{Format: releaseFormat, Type: v.Type, Name: v.Name, Profiles: []string{}, Files: map[string]string{}}
	files := v.Payload.Relocated(place)
	for _, profile := range v.Profiles {
		maps.Copy(files, profile.Relocated(place))
		m.Profiles = append(m.Profiles, place(profile.Files[0].Path))
	}
	examples, err := v.Examples()
	if err != nil {
		return snapshot{}, err
	}
	for _, example := range examples {
		if files[Rel(v.Dir, example)], err = schema.ReadText(example); err != nil {
			return snapshot{}, err
		}
	}
	for name, text := range files {
		m.Files[name] = digest(text)
	}
	m.Digest = m.sum()
	text, err := json.MarshalIndent(m, "", "  ")
	files[schema.ReleaseFile] = append(text, '\n')
	return snapshot{files, m.Digest}, err
}

// NextRelease returns the folder and the files of the version's next release,
// and no files if nothing has changed since the last.
func (v *Version) NextRelease() (dir string, files map[string][]byte, err error) {
	releases, err := v.Releases()
	if err != nil {
		return "", nil, err
	}
	now, err := v.frozen()
	if err != nil || len(releases) > 0 && releases[len(releases)-1].Digest == now.sum {
		return "", nil, err
	}
	return v.ReleaseDir(len(releases) + 1), now.files, nil
}

// ReleaseDir returns the folder of a release.
func (v *Version) ReleaseDir(number int) string {
	return path.Join(v.Dir, ReleasedDir, strconv.Itoa(number))
}

// releaseNumbers returns the numbers of the folders in released/, in order.
func (v *Version) releaseNumbers() ([]int, error) {
	entries, err := readOptionalDir(path.Join(v.Dir, ReleasedDir))
	var numbers []int
	for _, entry := range entries {
		n, _ := strconv.Atoi(entry.Name())
		switch {
		case n > 0 && strconv.Itoa(n) == entry.Name():
			numbers = append(numbers, n)
		case entry.IsDir() && entry.Name()[0] != '.':
			return nil, fmt.Errorf("%s: releases are numbered 1, 2, 3...; restore this folder's name, or move it away", path.Join(v.Dir, ReleasedDir, entry.Name()))
		}
	}
	slices.Sort(numbers)
	return numbers, err
}

// EditedError says that a frozen file is not as it was released.
type EditedError struct {
	Path string
	What string // "changed", "deleted" or "added"
}

func (e *EditedError) Error() string { return e.Path + ": " + e.Message() }

// Message is the error without its path.
func (e *EditedError) Message() string {
	return "a release is frozen, but this file was " + e.What + "; undo that, and make the change in the version's own folder"
}

// manifest reads the manifest of a release. If the release has been tampered
// with, the error is an *EditedError.
func (v *Version) manifest(number int) (*manifest, error) {
	dir := v.ReleaseDir(number)
	file := path.Join(dir, schema.ReleaseFile)
	text, err := readFrozen(file)
	if err != nil {
		return nil, err
	}
	var m manifest
	err = json.Unmarshal(text, &m)
	if m.Format > releaseFormat {
		return nil, fmt.Errorf("%s: format %d is from a later eventcontract; upgrade the tool", file, m.Format)
	}
	if err != nil || m.Digest != m.sum() {
		return nil, &EditedError{file, "changed"}
	}
	for _, name := range slices.Sorted(maps.Keys(m.Files)) {
		if text, err = readFrozen(path.Join(dir, name)); err != nil {
			return nil, err
		}
		if digest(text) != m.Files[name] {
			return nil, &EditedError{path.Join(dir, name), "changed"}
		}
	}
	return &m, filepath.WalkDir(dir, func(found string, _ fs.DirEntry, err error) error {
		if name := Rel(dir, found); path.Ext(name) == ".json" && name != schema.ReleaseFile && m.Files[name] == "" {
			return &EditedError{path.Join(dir, name), "added"}
		}
		return err
	})
}

func readFrozen(file string) ([]byte, error) {
	text, err := schema.ReadText(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, &EditedError{file, "deleted"}
	}
	return text, err
}

// Releases returns the frozen revisions, oldest first. It loads them on first use.
func (v *Version) Releases() ([]*Revision, error) { return v.releases() }

func (v *Version) loadReleases() ([]*Revision, error) {
	numbers, err := v.releaseNumbers()
	if err != nil {
		return nil, err
	}
	releases := make([]*Revision, len(numbers))
	for i, number := range numbers {
		if number != i+1 {
			return nil, &EditedError{path.Join(v.ReleaseDir(i+1), schema.ReleaseFile), "deleted"}
		}
		if releases[i], err = v.loadRelease(number); err != nil {
			return nil, err
		}
	}
	return releases, nil
}

func (v *Version) loadRelease(number int) (*Revision, error) {
	m, err := v.manifest(number)
	if err != nil {
		return nil, err
	}
	r := &Revision{ID: v.ID, Number: number, Dir: v.ReleaseDir(number), Type: m.Type, Name: m.Name, Digest: m.Digest}
	if now, err := v.Sum(); err == nil && now == r.Digest { // as the last release mostly is
		r.Payload, r.Profiles = v.Payload, v.Profiles
		return r, nil
	}
	var documents []*schema.Document
	for _, name := range append([]string{schema.PayloadFile}, m.Profiles...) {
		d, err := v.catalog.loader.Load(path.Join(r.Dir, name))
		if err != nil {
			return nil, err
		}
		documents = append(documents, d)
	}
	r.Payload, r.Profiles = documents[0], documents[1:]
	return r, nil
}
