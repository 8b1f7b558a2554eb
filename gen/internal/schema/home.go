package schema

import (
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/eventcontract/eventcontract/gen/internal/jsonvalue"
)

// The files by which the folders of a catalog are known.
const (
	CatalogFile = "catalog.json"
	PayloadFile = "payload.schema.json"
	ReleaseFile = "release.json"
)

// Extensions are the endings of the names of schema files.
var Extensions = []string{".json", ".yaml", ".yml"}

// Stem returns a file name without its extension and ".schema".
func Stem(name string) string {
	if jsonvalue.HasKnownExtension(name) {
		name = strings.TrimSuffix(name, filepath.Ext(name))
	}
	return strings.TrimSuffix(name, ".schema")
}

// home is where a schema's neighbours are looked for by $id: all of its
// catalog or frozen revision, or else its own folder and common/.
type home struct {
	dir  string
	deep bool
}

func homeOf(abs string) home {
	for dir := filepath.Dir(abs); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		catalog := filepath.Base(dir) == "schemas" && isFile(filepath.Join(dir, CatalogFile))
		frozen := filepath.Base(filepath.Dir(dir)) == "released" && isFile(filepath.Join(dir, ReleaseFile))
		if catalog || frozen {
			return home{dir, true}
		}
	}
	return home{dir: filepath.Dir(abs)}
}

// legacyIDPrefix marks the entries of an index that come from an ignored "id". They serve only error messages.
const legacyIDPrefix = "id "

// index returns the paths of the files in h by the identifiers that they declare.
// It passes over files that do not load: they need not be schemas at all.
func (h home) index() map[string][]string {
	paths := map[string][]string{}
	common := filepath.Join(h.dir, "common")
	_ = filepath.WalkDir(h.dir, func(abs string, entry fs.DirEntry, _ error) error {
		switch {
		case abs == h.dir:
		case entry.IsDir():
			if !strings.HasPrefix(abs, common) && (!h.deep || holdsNoSchemas(abs)) {
				return fs.SkipDir
			}
		case jsonvalue.HasKnownExtension(abs) && isFile(abs):
			for _, id := range identifiers(abs) {
				paths[id] = append(paths[id], abs)
			}
		}
		return nil
	})
	return paths
}

// holdsNoSchemas reports whether dir is a version's examples or frozen revisions.
func holdsNoSchemas(dir string) bool {
	name := filepath.Base(dir)
	return (name == "released" || name == "examples") && slices.ContainsFunc(Extensions, func(extension string) bool {
		return isFile(filepath.Join(dir, "..", Stem(PayloadFile)+".schema"+extension))
	})
}

func identifiers(abs string) []string {
	f, err := jsonvalue.ReadFile(abs)
	if err != nil {
		return nil
	}
	s, err := newSource(f, abs)
	if err != nil {
		return nil
	}
	ids := slices.Collect(maps.Keys(s.resources))
	for _, id := range s.legacyIDs {
		if uri, err := fileURL(abs).Parse(strings.TrimSuffix(id, "#")); err == nil {
			ids = append(ids, legacyIDPrefix+uri.String())
		}
	}
	return ids
}
