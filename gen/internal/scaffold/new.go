package scaffold

import (
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/eventcontract/eventcontract/gen/internal/catalog"
	"github.com/eventcontract/eventcontract/gen/internal/example"
	"github.com/eventcontract/eventcontract/gen/internal/generate"
	"github.com/eventcontract/eventcontract/gen/internal/jsonvalue"
	"github.com/eventcontract/eventcontract/gen/internal/schema"
)

//go:embed templates/payload.schema.json
var payloadTemplate []byte

// New starts a version, from the major version before it if there is one. With
// goType, such as ./orders.Placed, the payload's schema is drafted from that
// type. It returns the paths that it wrote; if it fails, it leaves nothing.
func New(c *catalog.Catalog, id catalog.ID, goType string) (*catalog.Version, []string, error) {
	dir := c.Path(catalog.SchemasDir, id.String())
	var before catalog.ID
	last := 0
	for _, e := range c.Versions {
		if e.Domain == id.Domain && e.Event == id.Event {
			if last = e.Major; e.Major < id.Major {
				before = e.ID
			}
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return nil, nil, fmt.Errorf("%s exists; edit it, or start the next major version: eventcontract new %s", dir, catalog.ID{Domain: id.Domain, Event: id.Event, Major: last + 1})
	}
	var previous *catalog.Version
	if before != (catalog.ID{}) {
		var err error
		if previous, err = c.Load(before); err != nil {
			return nil, nil, err
		}
	}
	files, err := startingFiles(c, id, previous, goType)
	if err != nil {
		return nil, nil, err
	}
	var created, undo []generate.Change
	create := func(files map[string][]byte) error {
		from := len(created)
		for _, name := range slices.Sorted(maps.Keys(files)) {
			created = append(created, generate.Change{Path: path.Join(dir, name), Action: generate.Create, Text: files[name]})
		}
		return generate.Apply(created[from:])
	}
	if err := create(files); err != nil {
		return nil, nil, err
	}
	v, err := finish(c, id, previous, create)
	var written []string
	for _, change := range created {
		written, undo = append(written, change.Path), append(undo, generate.Change{Path: change.Path, Action: generate.Remove})
	}
	if err != nil {
		return nil, nil, errors.Join(err, generate.Apply(undo))
	}
	return v, written, nil
}

// startingFiles returns a new version's files by their path in its folder.
func startingFiles(c *catalog.Catalog, id catalog.ID, previous *catalog.Version, goType string) (files map[string][]byte, err error) {
	if previous == nil {
		files, err = first(id)
	} else {
		files, err = successor(c, id, previous)
	}
	if err != nil || goType == "" {
		return files, err
	}
	maps.DeleteFunc(files, func(name string, _ []byte) bool { return strings.HasPrefix(name, catalog.ExamplesDir+"/") })
	files[schema.PayloadFile], err = draft(goType)
	return files, err
}

// finish loads the new version, and gives it an example if it has none.
func finish(c *catalog.Catalog, id catalog.ID, previous *catalog.Version, create func(map[string][]byte) error) (*catalog.Version, error) {
	v, err := c.Load(id)
	if err != nil {
		return nil, err
	}
	if previous != nil && v.Type == previous.Type {
		return nil, schema.Errorf(v.TypePos, "this shared file would give %s the type of %s; fix the type in that version's own %s", id, previous.ID, catalog.ProfileFile)
	}
	if examples, err := v.Examples(); err != nil || len(examples) > 0 {
		return v, err
	}
	event, err := example.First(v.Type, v.Payload, v.Profiles)
	if err != nil && previous != nil {
		return v, nil // a copy is still what was asked for, and check will ask for an example
	}
	if err != nil {
		return nil, err
	}
	return v, create(map[string][]byte{path.Join(catalog.ExamplesDir, id.Event+".json"): event})
}

func first(id catalog.ID) (map[string][]byte, error) {
	if err := id.CheckNaming(); err != nil {
		return nil, err
	}
	f, err := schema.ParseFile(schema.PayloadFile, payloadTemplate)
	if err != nil {
		return nil, err
	}
	title := strings.NewReplacer("-", " ", "_", " ").Replace(id.Domain + " " + id.Event)
	title = strings.ToUpper(title[:1]) + title[1:]
	return map[string][]byte{schema.PayloadFile: f.Edited(jsonvalue.Replace(f.Root.Get("title"), jsonvalue.String(title)))}, nil
}
